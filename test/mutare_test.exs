defmodule MutareTest do
  use ExUnit.Case, async: true

  import ExUnit.CaptureIO

  alias Mutare.Shop

  @moduletag :tmp_dir
  @moduletag timeout: 300_000
  @moduletag :end_to_end
  @shipping "lib/shop/shipping.ex"

  setup %{tmp_dir: folder} do
    %{root: Shop.copy!(folder)}
  end

  test "a survivor is found, printed, and killed by a new test", %{root: root} do
    Shop.write!(root, ".mutare.exs", ~s([quiet: true, reporters: [json: "#{root}/all.json"]]))
    session = fn -> {File.cwd!(), System.get_env(), :code.is_loaded(:"Elixir.Shop")} end
    before = session.()

    assert {:ok, run} = Mutare.run(root)
    filters = [path: "lib/shop", line: 10..12, family: :relational, function: :cost]
    assert [%{mutant: %{replacement: ">"}} = survivor] = Mutare.survivors(run, filters)
    assert Mutare.survivors(run, path: "lib/sho") == []
    assert capture_io(fn -> Mutare.print(run, survivor) end) =~ "goods > @free_from"
    assert {:ok, %{status: :survived}} = Mutare.rerun(run, survivor)

    Shop.edit!(root, "test/shop/shipping_test.exs", "9_000, :standard", "5_000, :standard")
    assert {:ok, %{status: :killed}} = Mutare.rerun(run, survivor)

    Shop.edit!(root, @shipping, "490", "590")
    assert {:error, %Mutare.Error{reason: :mutant_gone}} = Mutare.rerun(run, survivor)

    assert session.() == before
    refute File.exists?(Path.join(root, "all.json"))
    refute_received _
  end

  test "failures come back as values", %{root: root} do
    assert {:error, %Mutare.Error{reason: :invalid_option}} = Mutare.run(root, workers: 0)
    assert {:error, %Mutare.Error{title: title}} = Mutare.run(Path.join(root, "lib"), quiet: true)
    assert title =~ "Mix project"
  end

  test "transform_string/2 gives the mutants and code that holds them" do
    source = "defmodule Sum do\n  def of(a), do: a + 1\nend\n"
    assert {metamutant, [mutant]} = Mutare.transform_string(source, mutators: [:arithmetic])
    assert %{line: 2, column: 20, replacement: "-"} = mutant
    assert metamutant != source
    assert {:ok, {:defmodule, _, _}} = Code.string_to_quoted(metamutant, emit_warnings: false)
  end

  test "the guide's custom mutator passes its tests and finds the example's gap", %{root: root} do
    guide = File.read!("docs/custom-mutators.md")
    [[mutator], [config], [tests]] = Regex.scan(~r/^```elixir\n(.*?)^```/ms, guide, capture: [1])
    Shop.write!(root, "mutators/bypass.exs", mutator)
    Shop.write!(root, ".mutare.exs", config)
    Shop.write!(root, "guide/bypass_test.exs", "ExUnit.start()\n" <> tests)

    args = Shop.with_mutare(["guide/bypass_test.exs"])
    assert {output, 0} = System.cmd("elixir", args, cd: root, stderr_to_stdout: true)
    assert output =~ ~r/2 tests, 0 failures|2 passed/

    assert %{status: 0, out: json} = Shop.mix(root, "mutare --mutators bypass --report json")

    assert [%{"path" => "lib/shop.ex", "mutatorName" => "bypass", "status" => "Survived"}] =
             Shop.mutants(json)
  end

  test "mutants/2 lists the mutants of a mutator in the project's test build", %{root: root} do
    paths = ~S|elixirc_paths: if(Mix.env() == :test, do: ["lib", "test/support"], else: ["lib"])|
    Shop.edit!(root, "mix.exs", "app: :shop", "app: :shop, " <> paths)

    Shop.write!(root, "test/support/free.ex", """
    defmodule Shop.FreeMutator do
      def name, do: :free
      def mutate({:__block__, _, [490]}), do: [0]
      def mutate(_node), do: :skip
    end
    """)

    script = """
    {:ok, mutants} = Mutare.mutants(mutators: [Shop.FreeMutator])
    for m <- mutants, do: IO.inspect({m.family, m.path, m.line})
    """

    assert System.cmd("elixir", Shop.with_mutare(["-e", script]), cd: root) ==
             {~s({"free", "#{@shipping}", 12}\n), 0}
  end
end
