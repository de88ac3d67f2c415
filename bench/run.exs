# Measures Mutare on Mix projects. See bench/README.md.

Code.require_file("support/floor.exs", __DIR__)
Code.require_file("support/memory.exs", __DIR__)
Code.require_file("support/warm.exs", __DIR__)

defmodule Bench do
  @mutare Path.expand("..", __DIR__)
  @usage "usage: elixir bench/run.exs PROJECT... [--keep FOLDER] [--floor RATE] [-- MUTARE_OPTIONS]"
  @decided ~w(Killed Timeout Survived)

  def main(argv) do
    {own, passed} = Enum.split_while(argv, &(&1 != "--"))

    case OptionParser.parse(own, strict: [keep: :string, floor: :float]) do
      {options, [_ | _] = projects, []} ->
        mix!(@mutare, ["compile"], "dev")
        for project <- projects, do: measure(Path.expand(project), options, Enum.drop(passed, 1))

      _ ->
        abort(@usage)
    end
  end

  defp measure(root, options, passed) do
    File.regular?(Path.join(root, "mix.exs")) || abort("#{root} is not a Mix project.")
    name = Path.basename(root)
    mix!(root, ["compile"], "test")
    floor = options[:floor] || Bench.Floor.rate(root)

    json = Path.expand("#{name}.json", options[:keep] || Path.join(@mutare, "_build/bench"))
    File.rm_rf!(Path.join(root, "_build/mutare"))
    File.mkdir_p!(Path.dirname(json))
    events = json <> "l"
    command = ["mutare", root, "--quiet", "--report", "json:#{json}", "--events", events | passed]
    run = fn -> Bench.Memory.peak(fn -> :timer.tc(&mix!/3, [@mutare, command, "dev"]) end) end
    {{{us, _}, memory}, warm, warm_us} = Bench.Warm.measure(events, run)

    print(name, json |> File.read!() |> JSON.decode!(), floor, us, memory)
    ratio = decimal(warm * 1.0e6 / warm_us / floor)

    IO.puts(
      "  warm lane alone: #{warm} mutants by #{seconds(warm_us)}, #{ratio} times the floor\n"
    )
  end

  defp print(name, %{"config" => config, "files" => files}, floor, us, memory) do
    mutants = Enum.flat_map(files, fn {_path, file} -> file["mutants"] end)
    decided = Enum.filter(mutants, &(&1["status"] in @decided))
    rate = length(decided) * 1.0e6 / us
    statuses = mutants |> Enum.frequencies_by(& &1["status"]) |> Enum.sort()
    outside = %{"name" => "start-up and reports", "us" => us - config["durationUs"]}

    IO.puts("""
    #{name}: #{length(decided)} mutants tested in #{seconds(us)} on #{config["workers"]} workers
      verdicts  #{Enum.map_join(statuses, ", ", fn {status, count} -> "#{count} #{status}" end)}
      floor     #{decimal(floor)} a second
      rate      #{decimal(rate)} a second
      ratio     #{decimal(rate / floor)} times the floor
      memory    #{Bench.Memory.describe(memory)}
      stages    #{Enum.map_join(config["stages"] ++ [outside], ", ", &"#{&1["name"]} #{seconds(&1["us"])}")}\
    """)

    for {lane, members} <- Enum.group_by(decided, & &1["lane"]) do
      IO.puts("  #{String.pad_trailing(lane || "no lane", 9)} #{lane_figures(members)}")
    end
  end

  defp lane_figures(mutants) do
    times = mutants |> Enum.map(& &1["duration"]) |> Enum.sort()
    median = Enum.at(times, div(length(times), 2))

    "#{length(times)} mutants, #{seconds(Enum.sum(times) * 1000)} of worker time, " <>
      "median #{decimal(median)} ms, slowest #{decimal(List.last(times))} ms"
  end

  defp seconds(us), do: "#{decimal(us / 1.0e6)} s"
  defp decimal(number), do: :erlang.float_to_binary(number / 1, decimals: 2)

  # Status 2 is a gate in the project's .mutare.exs, which says nothing about speed.
  defp mix!(folder, args, env) do
    {output, status} =
      System.cmd("mix", args, cd: folder, env: [{"MIX_ENV", env}], stderr_to_stdout: true)

    status in [0, 2] || abort("mix #{Enum.join(args, " ")} failed in #{folder}:\n#{output}")
  end

  defp abort(message) do
    IO.puts(:stderr, message)
    System.halt(1)
  end
end

Bench.main(System.argv())
