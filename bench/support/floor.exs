defmodule Bench.Floor do
  @moduledoc """
  Mutants a second if each cost one `mix test` of one file, averaged over the project's test files,
  with every core busy.
  """

  # A project with few test files runs each several times, so that the cores stay busy.
  @least_runs_per_core 4

  def rate(root) do
    files = File.cd!(root, fn -> Enum.flat_map(["test", "apps/*/test"], &test_files/1) end)
    files != [] || raise "#{root} has no test files"
    cores = System.schedulers_online()
    rounds = ceil(@least_runs_per_core * cores / length(files))

    times =
      files
      |> List.duplicate(rounds)
      |> Enum.concat()
      |> Task.async_stream(&time(root, &1), max_concurrency: cores, timeout: :infinity)
      |> Enum.map(fn {:ok, us} -> us end)

    cores * length(times) * 1.0e6 / Enum.sum(times)
  end

  defp test_files(folder), do: Path.wildcard("#{folder}/**/*_test.exs")

  defp time(root, file) do
    args = ["test", "--no-compile", "--no-deps-check", file]
    options = [cd: root, env: [{"MIX_ENV", "test"}], stderr_to_stdout: true]
    {us, {_output, status}} = :timer.tc(System, :cmd, ["mix", args, options])
    status == 0 || IO.puts(:stderr, "warning: #{file} failed while the floor was measured")
    us
  end
end
