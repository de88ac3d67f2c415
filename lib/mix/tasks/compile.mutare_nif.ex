defmodule Mix.Tasks.Compile.MutareNif do
  @moduledoc false
  use Mix.Task.Compiler

  @impl true
  def run(_args) do
    {_, 0} = System.cmd("cargo", ~w(build --release --locked --quiet -p mutare_nif))
    built = Path.join(System.get_env("CARGO_TARGET_DIR", "target"), "release/libmutare_nif.so")
    File.mkdir_p!("priv/native")
    File.rm("priv/native/mutare_nif.so")
    File.cp!(built, "priv/native/mutare_nif.so")
    Mix.Project.build_structure()
    :ok
  end
end
