defmodule Mutare.Engine.Project do
  @moduledoc false
  # The user's project, built as `mix test` builds it, and what that build holds.

  alias Mutare.Engine.{Cache, VM}
  alias Mutare.{Error, Worker}

  @typedoc "A compiled module. It is `rooted?` if it names the project's folder or deletes trees."
  @type beam :: %{
          module: module(),
          source: Path.t() | nil,
          hash: binary(),
          size: integer(),
          rooted?: boolean()
        }
  @typedoc "`focus` names the umbrella's app that the user pointed at."
  @type t :: %{
          root: Path.t(),
          apps: [Worker.Project.app()],
          build: Path.t(),
          deps: Path.t(),
          outside: [Path.t()],
          config_dir: Path.t(),
          focus: String.t() | nil,
          beams: [beam()]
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
      {:died, message} -> raise does_not_compile(if(output == "", do: message, else: output))
    end
  end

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
    |> Task.async_stream(&beam(File.read!(&1), project.root), timeout: :infinity)
    |> Enum.map(fn {:ok, beam} -> beam end)
  end

  defp beam(bytes, root) do
    wanted = [:compile_info, ~c"LitT", ~c"StrT", ~c"AtU8", ~c"Docs"]
    {:ok, {module, chunks}} = :beam_lib.chunks(bytes, wanted, [:allow_missing_chunks])
    [info, literals, strings, atoms, docs] = Enum.map(chunks, &elem(&1, 1))
    source = if is_list(info), do: info[:source]
    literals = with <<size::32, packed::binary>> when size > 0 <- literals, do: {:packed, packed}
    signs = [root, "rm_rf", "del_dir_r"]

    %{
      module: module,
      source: source && Path.relative_to(to_string(source), root),
      hash: Cache.hash(bytes),
      size: byte_size(bytes),
      # A doctest's `__DIR__` comes from the path that its module was compiled at.
      rooted?:
        mentions?(docs, ["__DIR__", "__ENV__"]) or
          Enum.any?([literals, strings, atoms], &mentions?(&1, signs))
    }
  end

  defp mentions?(<<131, 80, _size::32, packed::binary>>, signs),
    do: String.contains?(:zlib.uncompress(packed), signs)

  defp mentions?({:packed, packed}, signs), do: String.contains?(:zlib.uncompress(packed), signs)
  defp mentions?(chunk, signs), do: is_binary(chunk) and String.contains?(chunk, signs)

  @spec modules(t()) :: [module()]
  def modules(project), do: Enum.map(project.beams, & &1.module)
end
