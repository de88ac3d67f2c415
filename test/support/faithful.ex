defmodule Mutare.Faithful do
  @moduledoc false
  # Holds a metamutant against the programs that it stands for: at rest the original, and under
  # each mutant that mutant's plain patch.

  import ExUnit.Assertions

  alias Mutare.{Options, Render, Scan}

  @key :"mutare faithful"
  @base 1
  @compile {:no_warn_undefined, :subject_rt}

  @doc "Logs an effect, so that the order of evaluation can be compared."
  def note(value) do
    Process.put(:notes, [value | Process.get(:notes, [])])
    value
  end

  @doc "Logs a line. It is compared only at rest, as a patch may move the lines after it."
  def line(number) do
    Process.put(:lines, [number | Process.get(:lines, [])])
    :line
  end

  @doc """
  `body` is that of the module `Subject` from line 2, with `note/1` and `line/1`. `calls` are
  `{function, arguments}`, or functions to run. Gives the metamutant with its `mutants`.

  Options are Mutare's, and `unhosted:` the lines whose mutants may be left to the patch lane.
  """
  def assert_faithful(body, calls, options \\ []) do
    {allowed, options} = Keyword.pop(options, :unhosted, [])
    source = source(body)
    %{mutants: mutants} = metamutant = render(source, options)
    assert mutants != []
    unhosted = for %{number: number} <- metamutant.unhosted, do: Enum.at(mutants, number - 1)
    lines = unhosted |> Enum.map(& &1.line) |> Enum.uniq()
    assert lines == allowed, "Unhosted: #{inspect(metamutant.unhosted)}\n\n#{source}"
    hosted = mutants -- unhosted

    load!(source)
    original = observe(calls, 0)
    load!(metamutant.text)
    assert_equal(observe(calls, 0), original, "at rest", metamutant)
    probes = Enum.map(calls, &probe(&1, metamutant))
    assert_equal(Enum.map(probes, & &1.outcome), original, "while probing", metamutant)
    switched = Enum.map(hosted, fn mutant -> Enum.map(calls, &switch_on(&1, mutant)) end)

    for {mutant, runs} <- Enum.zip(hosted, switched), load(patch(source, mutant)) == :ok do
      for {expected, run, probe} <- Enum.zip([observe(calls, 0), runs, probes]) do
        assert_same(mutant, metamutant, Map.delete(expected, :frames), run, probe)
      end
    end

    metamutant
  end

  defp assert_same(mutant, metamutant, expected, {outcome, ran?}, probe) do
    what = "#{mutant.family} #{inspect(mutant.replacement)} at #{mutant.line}:#{mutant.column}"

    assert_equal([Map.delete(outcome, :frames)], [expected], "under #{what}", metamutant)

    if expected != Map.delete(probe.outcome, :frames) do
      assert ran?, "#{what} had an effect, but did not say that it ran"
      assert mutant.number in probe.covered, "#{what} had an effect where it was not covered"

      if %{number: mutant.number, exact: true} in metamutant.weighed,
        do: assert(mutant.number in probe.infected, "#{what} had an effect with no infection")
    end
  end

  defp assert_equal(outcomes, expected, how, metamutant) do
    for {left, right} <- Enum.zip(outcomes, expected), left != right do
      raise ExUnit.AssertionError,
        message: "The metamutant differs #{how}\n\n#{metamutant.text}",
        left: left,
        right: right
    end
  end

  def source(body) do
    "defmodule Subject do import Mutare.Faithful, only: [note: 1, line: 1]\n#{body}\nend\n"
  end

  def job(source, options \\ []) do
    [scanned] = Scan.run([%{path: "subject.ex", text: source, calls: nil}], options(options))
    assert scanned.handle, Enum.join(scanned.notices)
    numbers = Enum.map(scanned.mutants, & &1.number)
    %{handle: scanned.handle, numbers: numbers, key: "#{@key}", mutants: scanned.mutants}
  end

  def render(source, options \\ []) do
    job = job(source, options)
    [metamutant] = Render.run([job], %{verify_invariants: true})
    Map.put(metamutant, :mutants, job.mutants)
  end

  defp options(options), do: Options.load!(System.tmp_dir!(), options)

  defp patch(source, %{from: from, to: to, replacement: replacement}),
    do: binary_part(source, 0, from) <> replacement <> binary_slice(source, to..-1//1)

  def load!(source) do
    with {:error, errors} <- load(source), do: flunk("#{inspect(errors)}\n\n#{source}")
  end

  defp load(source) do
    :persistent_term.put(@key, 0)

    {result, diagnostics} =
      Code.with_diagnostics(fn ->
        try do
          Code.compile_string(rename(source), "subject.ex")
        rescue
          error -> error
        end
      end)

    if is_list(result),
      do: :ok,
      else: {:error, [result | Enum.filter(diagnostics, &(&1.severity == :error))]}
  end

  @doc """
  Starts the runtime that metamutants call, for the length of one test. It is a copy under other
  names, since the real one is in use when Mutare runs on itself.
  """
  def start_runtime do
    for name <- ~w(runtime site fold), not Code.ensure_loaded?(:subject_fold) do
      path = Path.expand("../../lib/mutare/worker/#{name}.ex", __DIR__)
      [{module, beam}] = Code.compile_string(rename(File.read!(path)), path)
      :code.is_loaded(module) || :code.load_binary(module, ~c"", beam)
    end

    ExUnit.Callbacks.start_supervised!({Agent, &:subject_rt.start/0})
    :ok
  end

  defp rename(code),
    do:
      String.replace(
        code,
        [":mutare_", "MUTARE_"],
        &String.replace(&1, ~w(mutare MUTARE), "subject")
      )

  @doc "Runs one call while probing. Gives its `outcome`, and the mutants `covered` and `infected`."
  def probe(call, metamutant) do
    :subject_rt.count(@base + length(metamutant.mutants) + metamutant.slots)
    :ets.delete_all_objects(:subject_records)
    [outcome] = observe([call], -@base)
    %{hits: hits, infected: infected} = :subject_rt.take()
    covered = :subject_rt.records() |> Map.take(Map.keys(hits)) |> Map.values() |> Enum.concat()
    numbers = fn keys -> Enum.map(keys, &(&1 - @base)) end
    %{outcome: outcome, covered: numbers.(covered), infected: numbers.(infected)}
  end

  defp switch_on(call, mutant) do
    :subject_rt.ran?()
    [outcome] = observe([call], mutant.number)
    {outcome, :subject_rt.ran?()}
  end

  def flip(switch), do: :persistent_term.put(@key, switch)

  @doc "What each call gives or raises, with its effects and the lines of its stack trace."
  def observe(calls, switch) do
    flip(switch)
    Enum.map(calls, fn call -> Task.await(Task.async(fn -> outcome(call) end), :infinity) end)
  end

  defp outcome(call) do
    value = with {name, arguments} <- call, do: apply(Subject, name, arguments)
    value = if is_function(call), do: call.(), else: value
    %{result: {:value, comparable(value)}, notes: notes(), frames: Process.get(:lines, [])}
  catch
    kind, reason ->
      frames = for {Subject, name, _, at} <- __STACKTRACE__, do: {named(name), at[:line]}

      %{
        result: {kind, comparable(reason)},
        notes: notes(),
        frames: frames ++ Process.get(:lines, [])
      }
  end

  defp notes, do: comparable(Process.get(:notes, []))

  # The compiler numbers closures, and the numbers follow the code around them.
  defp named(name), do: String.replace("#{name}", ~r/^-.*-$/, "closure")

  # Closures and regexes differ between two compiles, and `==` takes 1 for 1.0.
  defp comparable(term) do
    text = inspect(term, limit: :infinity, charlists: :as_lists)
    String.replace(text, ~r/#Function<.*?>/, "#Function")
  end
end
