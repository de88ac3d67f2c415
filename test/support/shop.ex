defmodule Mutare.Shop do
  @moduledoc false
  # A copy of examples/shop for a test to edit and to run commands in.

  @example Path.expand("../../examples/shop", __DIR__)

  def copy!(folder) do
    for name <- ~w(mix.exs lib test),
        do: File.cp_r!(Path.join(@example, name), Path.join(folder, name))

    folder
  end

  def write!(root, path, text) do
    path = Path.join(root, path)
    File.mkdir_p!(Path.dirname(path))
    File.write!(path, text)
  end

  def edit!(root, path, old, new),
    do: write!(root, path, String.replace(File.read!(Path.join(root, path)), old, new))

  @doc "The arguments of `elixir` that put this build of Mutare on the code path."
  def with_mutare(args), do: ["-pa", Application.app_dir(:mutare, "ebin") | args]

  @doc "Runs a Mix command line in a new VM, as a user in the dev environment would."
  def mix(folder, line, env \\ []) do
    errors = Path.join(folder, "stderr-#{System.unique_integer([:positive])}.txt")
    args = with_mutare(["-S", "mix" | OptionParser.split(line)])

    {out, status} =
      System.cmd("sh", ["-c", ~S(exec elixir "$@" 2>"$0"), errors | args],
        cd: folder,
        env: [{"MIX_ENV", "dev"} | env]
      )

    err = File.read!(errors)
    File.rm!(errors)
    %{status: status, out: out, err: err}
  end

  @doc "Each mutant of a JSON report, with its path."
  def mutants(json) do
    for {path, file} <- JSON.decode!(json)["files"],
        mutant <- file["mutants"],
        do: Map.put(mutant, "path", path)
  end

  def git!(folder, args) do
    identity = ~w(-c user.name=Test -c user.email=test@example.com -c commit.gpgSign=false)
    {_, 0} = System.cmd("git", identity ++ args, cd: folder, stderr_to_stdout: true)
  end
end
