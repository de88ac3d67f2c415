defmodule Bench.Warm do
  @moduledoc """
  The warm lane alone, set-up included: its verdicts from the start of the command until the first
  one that a slower lane worked for.
  """

  @every_ms 50

  @doc "Calls `fun`, which writes events to `path`. Gives its result, the verdicts and their time."
  def measure(path, fun) do
    File.rm(path)
    start = System.monotonic_time(:microsecond)
    follower = Task.async(fn -> follow(path, start, []) end)
    result = fun.()
    send(follower.pid, :stop)
    {count, bytes} = path |> File.stream!() |> Enum.reduce_while({0, 0}, &tally/2)
    {_size, us} = follower |> Task.await() |> Enum.find(fn {size, _} -> size >= bytes end)
    {result, count, us}
  end

  defp follow(path, start, sizes) do
    stop? = receive do: (:stop -> true), after: (@every_ms -> false)
    size = :filelib.file_size(path)
    sizes = [{size, System.monotonic_time(:microsecond) - start} | sizes]
    if stop?, do: Enum.reverse(sizes), else: follow(path, start, sizes)
  end

  defp tally(line, {count, bytes}) do
    bytes = bytes + byte_size(line)

    case JSON.decode!(line) do
      %{"lane" => "warm"} ->
        {:cont, {count + 1, bytes}}

      %{"lane" => "" <> _, "duration_us" => us} when is_integer(us) and us > 0 ->
        {:halt, {count, bytes}}

      _other ->
        {:cont, {count, bytes}}
    end
  end
end
