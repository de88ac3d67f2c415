defmodule Mutare.Engine.Project do
  @moduledoc false
  # The user's project, built as `mix test` builds it, and what that build holds.

  alias Mutare.Engine.{Beam, VM}
  alias Mutare.{Error, Worker}

  @typedoc "`focus` names the umbrella's app that the user pointed at."
  @type t :: %{
          root: Path.t(),
          apps: [Worker.Project.app()],
          build: Path.t(),
          deps: Path.t(),
          outside: [Path.t()],
          config_dir: Path.t(),
          focus: String.t() | nil,
          beams: [Beam.t()]
        }

  @spec check!(Path.t()) :: :ok
  def check!(root) do
    File.regular?(Path.join(root, "mix.exs")) or
      raise Error,
        reason: :not_a_project,
        title: "#{root} is not a Mix project: it has no mix.exs.",
        next: "Run `mix mutare` in the project's folder, or give that folder as its argument."

    :ok
  end

  @spec build!(Path.t(), String.t() | nil) :: t()
  def build!(root, focus \\ nil) do
    vm = VM.start()

    answer =
      with {:ok, :ok} <- VM.call(vm, {Worker, :enter, [root, %{}]}),
           do: VM.call(vm, {Worker.Project, :build, []})

    output = VM.output(vm)
    VM.close(vm)

    case answer do
      {:ok, {:ok, project}} -> Map.merge(project, %{focus: focus, beams: beams(project)})
      {:ok, {:umbrella, umbrella, app}} -> build!(umbrella, app)
      {:died, message} -> raise does_not_compile(detail(output, message))
    end
  end

  # Mix exits this way once it has printed the reason.
  defp detail(output, "** (exit) shutdown: " <> _), do: output
  defp detail(output, output), do: output
  defp detail(output, message), do: String.trim(output <> "\n" <> message)

  defp does_not_compile(detail) do
    %Error{
      reason: :does_not_compile,
      title: "The project does not compile.",
      detail: detail,
      next: "Run `MIX_ENV=test mix compile` there, and fix what it reports."
    }
  end

  defp beams(project) do
    for app <- project.apps,
        ebin = Path.join(project.build, app.ebin),
        file <- Enum.sort(File.ls!(ebin)),
        Path.extname(file) == ".beam" do
      Path.join(ebin, file)
    end
    |> Task.async_stream(&Beam.describe(File.read!(&1), project.root), timeout: :infinity)
    |> Enum.map(fn {:ok, beam} -> beam end)
  end

  @doc "The project's modules. Where the project is Mutare, a worker runs its own and not these."
  @spec modules(t()) :: [module()]
  def modules(project),
    do: for(%{module: module} <- project.beams, not Worker.own?(module), do: module)
end
