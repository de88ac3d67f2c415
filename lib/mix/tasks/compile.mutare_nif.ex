defmodule Mix.Tasks.Compile.MutareNif do
  @moduledoc false
  # Builds the Rust library into `priv/native`. Every Mix environment links to that one folder, so
  # the library is built once. A digest of its sources stands beside it, and cargo runs only when
  # that differs.

  use Mix.Task.Compiler

  # The VM looks for `.so` on macOS too.
  @library "priv/native/mutare_nif.so"
  @stamp "priv/native/sources.md5"

  @impl true
  def run(args) do
    digest = digest()

    if "--force" not in args and File.exists?(@library) and File.read(@stamp) == {:ok, digest} do
      {:noop, []}
    else
      install(build!())
      File.write!(@stamp, digest)

      # Mix links `priv` into the build only if the folder exists, and before this it may not have.
      Mix.Project.build_structure()
      {:ok, []}
    end
  end

  @impl true
  def clean, do: Enum.each([@stamp, @library], &File.rm/1)

  defp digest do
    sources = Enum.flat_map(~w(Cargo.* native/*/Cargo.toml native/*/src/**/*.*), &Path.wildcard/1)
    contents = for path <- sources, {:ok, text} <- [File.read(path)], do: [path, 0, text]
    Base.encode16(:erlang.md5([:erlang.system_info(:system_architecture) | contents]))
  end

  # Cargo says where it put the library, which covers CARGO_TARGET_DIR and each system's file name.
  defp build! do
    cargo = cargo!()
    IO.puts(:stderr, "Building Mutare's Rust library. The first build takes a few minutes.")
    args = ~w(build --release --locked -p mutare_nif --message-format json-render-diagnostics)
    {output, status} = System.cmd(cargo, args)

    built =
      for "{" <> _ = line <- String.split(output, "\n"),
          %{"target" => %{"name" => "mutare_nif"}, "filenames" => files} <- [JSON.decode!(line)],
          file <- files,
          Path.extname(file) in [".so", ".dylib"],
          do: file

    if status != 0 or built == [] do
      Mix.raise("""
      cargo could not build Mutare's Rust library; its errors are above.

      The build needs #{requirements()}, and crates.io the first time. \
      To update Rust, run: rustup update stable\
      """)
    end

    hd(built)
  end

  defp cargo! do
    System.find_executable("cargo") ||
      Mix.raise("""
      Mutare builds a Rust library, and cargo is not on the PATH.

      It needs #{requirements()}. Install Rust from https://rustup.rs, and a C compiler with \
      "apt install build-essential" or "xcode-select --install". Then run this command again.\
      """)
  end

  defp requirements do
    [_, version] = Regex.run(~r/^rust-version = "(.+)"/m, File.read!("Cargo.toml"))
    "Rust #{version} or later and a C compiler"
  end

  # By renaming, since writing into a library that another VM has loaded would crash that VM.
  defp install(built) do
    partial = "#{@library}.#{System.pid()}"
    File.mkdir_p!(Path.dirname(@library))
    File.cp!(built, partial)
    File.rename!(partial, @library)
  end
end
