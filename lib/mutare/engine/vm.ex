defmodule Mutare.Engine.VM do
  @moduledoc false
  # A child VM that runs `Mutare.Worker`. It ends, with all its children, when its owner does.

  @type t :: %__MODULE__{port: port(), log: Path.t()}
  @type death :: {:died, String.t()}

  defstruct [:port, :log]

  # Workers share the cores, so none may spin while it waits. A smaller process table lists faster.
  @flags "+sbwt none +sbwtdcpu none +sbwtdio none +P 262144"
  @log_tail 6000

  @doc "Starts booting, and returns at once. `memory_mb` is the operating system's limit."
  @spec start(pos_integer() | nil) :: t()
  def start(memory_mb \\ nil) do
    name = "mutare-#{System.pid()}-#{Base.encode16(:rand.bytes(6))}.log"
    log = Path.join(System.tmp_dir!(), name)
    ebin = Application.app_dir(:mutare, "ebin")
    main = "Mutare.Worker.main(hd(System.argv()))"
    command = [elixir(), "--erl", @flags, "-pa", ebin, "-e", main, "--", ebin]
    warden = [Application.app_dir(:mutare, "priv/warden.sh"), log, "#{(memory_mb || 0) * 1024}"]
    env = [{~c"MIX_ENV", ~c"test"}, {~c"MIX_EXS", false}, {~c"ERL_CRASH_DUMP_SECONDS", ~c"0"}]
    options = [:binary, :eof, packet: 4, args: warden ++ command, env: env]
    port = Port.open({:spawn_executable, ~c"/bin/sh"}, options)
    tether(port)
    %__MODULE__{port: port, log: log}
  end

  # Writing to a VM that has ended breaks the port, and a link would take the owner with it.
  defp tether(port) do
    owner = self()
    Process.unlink(port)

    spawn(fn ->
      {_, _} = {Process.monitor(owner), Port.monitor(port)}
      receive do: ({:DOWN, _, _, _, _} -> Process.exit(port, :kill))
    end)
  end

  # The Elixir that compiled the worker, whatever a version manager would pick in another folder.
  defp elixir do
    beside = Path.expand("../../bin/elixir", :code.lib_dir(:elixir))
    if File.exists?(beside), do: beside, else: System.find_executable("elixir")
  end

  @doc """
  Applies a function in the VM. Its notes go to `:on_note`. A VM that says nothing for `:silence`
  milliseconds counts as dead.
  """
  @spec call(t(), {module(), atom(), list()}, keyword()) :: {:ok, term()} | death()
  def call(vm, request, options \\ []) do
    ref = Port.monitor(vm.port)
    send(vm.port, {self(), {:command, :erlang.term_to_binary(request)}})
    answer = await(vm, options[:on_note] || (& &1), options[:silence] || :infinity)
    Process.demonitor(ref, [:flush])
    answer
  end

  defp await(%{port: port} = vm, on_note, silence) do
    receive do
      {^port, {:data, data}} ->
        case :erlang.binary_to_term(data) do
          {:reply, value} -> {:ok, value}
          {:crash, message} -> with _ <- on_note.({:crash, message}), do: {:died, message}
          {:note, note} -> with _ <- on_note.(note), do: await(vm, on_note, silence)
        end

      {^port, :eof} ->
        tap({:died, output(vm)}, fn _ -> close(vm) end)

      {:DOWN, _, :port, ^port, _} ->
        {:died, output(vm)}
    after
      silence -> {:died, "The VM stopped answering."}
    end
  end

  @doc "The end of what the VM printed."
  @spec output(t()) :: String.t()
  def output(vm) do
    with {:ok, %{size: size}} <- File.stat(vm.log),
         {:ok, {:ok, tail}} <-
           File.open(vm.log, &:file.pread(&1, max(size - @log_tail, 0), @log_tail)) do
      tail |> String.replace_invalid() |> String.trim()
    else
      _ -> ""
    end
  end

  @doc "Ends the VM and waits until it is gone, so that its ports and files are free."
  @spec stop(t()) :: :ok
  def stop(%{port: port} = vm) do
    with {:os_pid, warden} <- Port.info(port, :os_pid) do
      Port.monitor(port)

      # The warden finds children by their parent only while the VM lives.
      System.cmd("/bin/sh", ["-c", "kill #{warden}"], stderr_to_stdout: true)
      await_end(port)
    end

    close(vm)
  end

  defp await_end(port) do
    receive do
      {^port, :eof} -> :ok
      {:DOWN, _, :port, ^port, _} -> :ok
    after
      10_000 -> :ok
    end
  end

  @doc "Ends the VM without waiting."
  @spec close(t()) :: :ok
  def close(%{port: port}) do
    Process.exit(port, :kill)
    flush(port)
  end

  defp flush(port) do
    receive do
      {^port, _} -> flush(port)
      {:DOWN, _, :port, ^port, _} -> flush(port)
    after
      0 -> :ok
    end
  end
end
