defmodule Bench.Memory do
  @moduledoc "Peak resident memory of the processes that this VM starts, sampled from Linux's /proc."

  @every_ms 200
  @parts 6

  @doc "Calls `fun`, and returns its result with the peaks in kB."
  def peak(fun) do
    sampler = Task.async(fn -> sample(%{total: 0, vms: %{}, series: []}, %{}) end)
    result = fun.()
    send(sampler.pid, :stop)
    {result, Task.await(sampler)}
  end

  def describe(%{total: 0}), do: "not measured, as that needs Linux's /proc"

  def describe(%{total: total, vms: vms, series: series}) do
    parts = series |> Enum.reverse() |> Enum.chunk_every(ceil(length(series) / @parts))
    roles = for {role, kb} <- Enum.sort(vms), do: "#{role} #{div(kb, 1024)} MB"

    "#{div(total, 1024)} MB in all; largest VM: #{Enum.join(roles, ", ")}; " <>
      "largest worker over time: #{Enum.map_join(parts, ", ", &div(Enum.max(&1), 1024))} MB"
  end

  defp sample(peaks, parents) do
    parents = parents(parents)
    processes = for pid <- descendants(System.pid(), parents), do: {pid, status(pid)}
    total = Enum.sum_by(processes, fn {_pid, status} -> field(status, "VmRSS") end)

    # The kernel keeps each process's own high-water mark, so a spike between samples still counts.
    vms =
      for {pid, "Name:\tbeam" <> _ = status} <- processes, reduce: peaks.vms do
        vms -> Map.merge(vms, %{role(pid) => field(status, "VmHWM")}, fn _, a, b -> max(a, b) end)
      end

    now =
      for {pid, "Name:\tbeam" <> _ = status} <- processes,
          role(pid) != "command",
          do: field(status, "VmRSS")

    peaks = %{
      total: max(peaks.total, total),
      vms: vms,
      series: [Enum.max([0 | now]) | peaks.series]
    }

    receive do
      :stop -> peaks
    after
      @every_ms -> sample(peaks, parents)
    end
  end

  defp role(pid) do
    if read("/proc/#{pid}/cmdline") =~ "/mix\0mutare\0", do: "command", else: "worker or compiler"
  end

  # Only new processes are read, as the sampler shares the cores with what it measures.
  defp parents(known) do
    for {:ok, names} <- [File.ls("/proc")],
        <<digit, _::binary>> = pid <- names,
        digit in ?0..?9,
        into: %{},
        do: {pid, known[pid] || "#{field(status(pid), "PPid")}"}
  end

  defp descendants(pid, parents),
    do: for({child, ^pid} <- parents, found <- [child | descendants(child, parents)], do: found)

  defp status(pid), do: read("/proc/#{pid}/status")

  defp field(status, name) do
    case Regex.run(~r/^#{name}:\s+(\d+)/m, status) do
      [_, number] -> String.to_integer(number)
      nil -> 0
    end
  end

  # A process can end between being listed and being read.
  defp read(path) do
    case File.read(path) do
      {:ok, text} -> text
      {:error, _} -> ""
    end
  end
end
