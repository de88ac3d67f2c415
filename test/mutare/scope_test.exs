defmodule Mutare.ScopeTest do
  use ExUnit.Case, async: true

  import Mutare.Shop, only: [git!: 2]

  alias Mutare.Scope

  @moduletag :tmp_dir
  @files ["lib/cart.ex", "lib/new.ex", "lib/prix é.ex", "lib/same.ex"]

  # The project sits below the git root, as in a repository with several.
  setup %{tmp_dir: repo} do
    root = Path.join(repo, "my shop")
    File.mkdir_p!(Path.join(root, "lib"))
    for file <- @files -- ["lib/new.ex"], do: File.write!(Path.join(root, file), "1\n2\n3\n")
    app = %{name: "shop", dir: ".", source_dirs: ["lib"], files: @files}
    %{project: %{root: root, apps: [app]}}
  end

  defp options(project, given) do
    defaults = Map.new(Mutare.Options.Table.all(), &{&1.key, &1.default})
    Enum.into(given, Map.put(defaults, :root, project.root))
  end

  defp selected(project, given) do
    options = options(project, given)

    scanned =
      for path <- Scope.files(project, options) do
        mutants =
          for line <- 1..3 do
            place = [path: path, line: line, column: 1, from: 2 * line - 2, to: 2 * line - 1]

            edit = [
              id: "#{path}:#{line}",
              number: line,
              replacement: "0",
              family: "f",
              labels: []
            ]

            struct!(Mutare.Mutation, place ++ edit)
          end

        %{path: path, text: "1\n2\n3\n", mutants: mutants}
      end

    for file <- Scope.select(project, scanned, options), mutant <- file.mutants, do: mutant.id
  end

  test "a project that is named through a link keeps its scope", %{
    project: project,
    tmp_dir: repo
  } do
    link = Path.join(repo, "link")
    File.ln_s!(project.root, link)
    options = &Mutare.Options.load!(link, &1)
    assert Scope.files(project, options.(exclude: ["lib/[cps]*"])) == ["lib/new.ex"]
    assert Scope.files(project, options.(paths: [link <> "/lib/cart.ex"])) == ["lib/cart.ex"]
  end

  test "paths may be relative, dotted or absolute", %{project: project} do
    for path <- ["lib/cart.ex", "./lib/../lib/cart.ex", Path.join(project.root, "lib/cart.ex")] do
      assert Scope.files(project, options(project, paths: [path])) == ["lib/cart.ex"]
      assert selected(project, line: [{path, 2, nil}]) == ["lib/cart.ex:2"]
    end

    for path <- [".", "lib/"],
        do: assert(Scope.files(project, options(project, paths: [path])) == @files)
  end

  test "since takes committed, uncommitted and untracked lines after the merge base", context do
    %{tmp_dir: repo, project: project} = context
    write = &File.write!(Path.join(project.root, &1), &2)
    git!(repo, ~w(init -b main))
    git!(repo, ~w(config diff.noprefix true))
    git!(repo, ~w(add .))
    git!(repo, ~w(commit -m base))
    git!(repo, ~w(branch feature))
    write.("lib/same.ex", "1\n2\nlater on main\n")
    git!(repo, ~w(commit -am main))
    git!(repo, ~w(checkout feature))
    assert selected(project, since: "main") == []

    write.("lib/cart.ex", "1\n7\n3\n")
    git!(repo, ~w(commit -am feature))
    write.("lib/prix é.ex", "1\r\n2\r\n7\r\n")
    write.("lib/new.ex", "1\n2\n3\n")

    assert selected(project, since: "main") ==
             ["lib/cart.ex:2", "lib/new.ex:1", "lib/new.ex:2", "lib/new.ex:3", "lib/prix é.ex:3"]

    assert_raise Mutare.Error, ~r/changes since nowhere/, fn ->
      selected(project, since: "nowhere")
    end
  end

  test "the shards of a sample add up to the sample", %{project: project} do
    sample = selected(project, max_mutants: 7)
    assert length(sample) == 7
    assert Enum.flat_map(1..3, &selected(project, max_mutants: 7, shard: {&1, 3})) == sample
  end

  test "an option that matches nothing names what is near", %{project: project} do
    for {given, message} <- [
          {[paths: ["lib/crat.ex"]], "Did you mean lib/cart.ex?"},
          {[app: ["shp"]], "Did you mean shop?"},
          {[exclude: ["lib/{a"]], "lib/{a is not a valid glob"},
          {[line: [{"lib/cart.ex", 9, nil}]], "The nearest are at lib/cart.ex:3, lib/cart.ex:2"},
          {[line: [{"lib/cart.ex", 1, nil}], exclude: ["lib"]], "leaves out"}
        ] do
      error = assert_raise Mutare.Error, fn -> selected(project, given) end
      assert Exception.message(error) =~ message
    end
  end
end
