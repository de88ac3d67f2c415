# How the cost of a metamutant grows with its source: each shape at two sizes, the larger ten
# times the smaller.
#
#     mix run bench/growth.exs

defmodule Growth do
  alias Mutare.Worker.Compiler

  @shapes [clauses: 500, pipeline: 50, literals: 5000]

  def main do
    Code.put_compiler_option(:infer_signatures, false)
    measure(source(:pipeline, 1))
    IO.puts(row(~w(shape size mutants kB CPU-ms peak-MB)))

    for {shape, size} <- @shapes do
      [small, large] = for n <- [div(size, 10), size], do: [n | measure(source(shape, n))]
      ratios = Enum.zip_with(large, small, &"x#{Float.round(&1 / max(&2, 1), 1)}")
      Enum.each([[shape | small], [shape | large], ["" | ratios]], &IO.puts(row(&1)))
    end
  end

  defp row(cells), do: Enum.map_join(cells, &String.pad_leading("#{&1}", 10))

  defp source(shape, size), do: "defmodule Growth.Subject do\n#{body(shape, size)}\nend\n"

  defp body(:clauses, size),
    do: Enum.map_join(1..size, "\n", &"def run({:tag, #{&1}}, x) when x > #{&1}, do: x + #{&1}")

  defp body(:pipeline, size),
    do: "def run(x) do\nx#{Enum.map_join(1..size, &"\n|> Enum.take(#{&1})")}\nend"

  defp body(:literals, size), do: "def run, do: [#{Enum.join(1..size, ",\n")}]"

  defp measure(source) do
    path = Path.join(System.tmp_dir!(), "mutare_growth_#{System.pid()}.ex")
    :erlang.garbage_collect()
    before = :erlang.memory(:processes)
    sampler = Task.async(fn -> peak(before) end)
    {start, _} = :erlang.statistics(:runtime)

    {metamutant, mutants} = Mutare.transform_string(source)
    File.write!(path, metamutant)
    compile = fn -> Compiler.run([path], &Kernel.ParallelCompiler.compile/2) end
    {:ok, _} = Compiler.with_options([ignore_module_conflict: true], compile)

    {stop, _} = :erlang.statistics(:runtime)
    send(sampler.pid, :stop)
    File.rm!(path)
    memory = Task.await(sampler) - before
    [length(mutants), div(byte_size(metamutant), 1000), stop - start, div(memory, 1_000_000)]
  end

  defp peak(most) do
    receive do
      :stop -> most
    after
      10 -> peak(max(most, :erlang.memory(:processes)))
    end
  end
end

Growth.main()
