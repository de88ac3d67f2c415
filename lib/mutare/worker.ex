defmodule Mutare.Worker do
  @moduledoc false
  # The main process of a child VM. It applies each `{module, function, args}` that arrives on file
  # descriptor 3 and answers on 4, so nothing that tests print or read can disturb the channel.
  #
  # Modules under `Mutare.Worker` use neither the NIF nor the rest of Mutare.

  @channel :mutare_channel
  @prefixes ["Elixir.Mutare.Worker", "mutare_"]

  @spec main(Path.t()) :: no_return()
  def main(ebin) do
    # Mix prunes the code path, and the project may depend on another Mutare.
    ours =
      for file <- File.ls!(ebin),
          module = String.to_atom(Path.rootname(file)),
          own?(module),
          do: module

    :ok = :code.ensure_modules_loaded(ours)
    Code.delete_path(ebin)
    :persistent_term.put(:mutare_stub, Path.expand("../priv/stub.exs", ebin))

    Process.register(self(), __MODULE__)
    Process.register(Port.open({:fd, 3, 4}, [:binary, :eof, packet: 4]), @channel)
    # It has to outrun a mutant's busy processes in order to stop them.
    Process.flag(:priority, :high)
    :mutare_rt.start()
    serve()
  end

  @doc "Whether a module is part of the worker."
  @spec own?(module()) :: boolean()
  def own?(module), do: String.starts_with?(Atom.to_string(module), @prefixes)

  defp serve do
    receive do
      {port, {:data, request}} when is_port(port) ->
        {module, function, args} = :erlang.binary_to_term(request)

        try do
          tell({:reply, apply(module, function, args)})
        rescue
          error in Mix.Error -> tell({:crash, Exception.message(error)})
        catch
          kind, reason -> tell({:crash, Exception.format(kind, reason, __STACKTRACE__)})
        end

      {port, :eof} when is_port(port) ->
        :erlang.halt(0, flush: false)

      _late_event ->
        :ok
    end

    serve()
  end

  @spec stub() :: Path.t()
  def stub, do: :persistent_term.get(:mutare_stub)

  @doc "Sends the host a message."
  @spec tell(term()) :: :ok
  def tell(message) do
    Port.command(@channel, :erlang.term_to_binary(message))
    :ok
  end

  @doc """
  Runs all processes on one scheduler from here on. Each worker has a core at most, and waking a
  second thread then costs far more than a test does. `System.schedulers_online/0` does not change.
  """
  @spec use_one_core() :: :ok
  def use_one_core do
    :erlang.system_flag(:multi_scheduling, :block_normal)
    :ok
  end

  @doc "Moves to a folder. A VM boots while its sandbox is still being made."
  @spec enter(Path.t(), %{String.t() => String.t()}) :: :ok
  def enter(dir, env) do
    System.put_env(env)
    File.cd!(dir)
  end
end
