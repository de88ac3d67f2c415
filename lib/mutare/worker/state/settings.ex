defmodule Mutare.Worker.State.Settings do
  @moduledoc false
  # The VM's global settings: both environments, persistent terms, the log level, telemetry handlers,
  # and the generated files that count as required.

  @behaviour Mutare.Worker.State

  alias Mutare.Worker.State.{Files, Ownership}

  @impl true
  def read(previous) do
    env = :ets.match_object(:ac_tab, {{:env, :_, :_}, :_})

    %{
      env: Enum.reject(env, &match?({{_, :ex_unit, _}, _}, &1)),
      system: :os.env(),
      terms: :persistent_term.get(),
      # `Code.required_files/0` omits one that raised, and the next to require that waits forever.
      required: Map.keys(elem(:sys.get_state(:elixir_code_server), 1)),
      level: :logger.get_primary_config().level,
      handlers:
        if(Process.whereis(:telemetry_handler_table),
          do: telemetry(:list_handlers, [[]]),
          else: []
        ),
      # An application that is loaded later brings its own environment, which is no leftover.
      apps:
        if(previous,
          do: previous.apps,
          else: Enum.map(Application.loaded_applications(), &elem(&1, 0))
        )
    }
  end

  @impl true
  def entries(reading) do
    loaded_later = Enum.map(Application.loaded_applications(), &elem(&1, 0)) -- reading.apps

    Map.new(
      [level: reading.level] ++
        for(
          {{:env, app, _} = key, value} <- reading.env,
          app not in loaded_later,
          do: {key, value}
        ) ++
        for(path <- reading.required, Files.generated?(path), do: {{:required, path}, true}) ++
        for({name, value} <- reading.system, do: {{:system, name}, value}) ++
        for({key, value} <- reading.terms, own_term?(key), do: {{:term, key}, value}) ++
        for(
          {id, handlers} <- Enum.group_by(reading.handlers, & &1.id),
          do: {{:handler, id}, Enum.sort(handlers)}
        )
    )
  end

  defp own_term?(key) when is_tuple(key) and key != {}, do: not Ownership.foreign?(elem(key, 0))

  defp own_term?(key) when is_atom(key),
    do:
      not (Ownership.foreign?(key) or
             String.starts_with?(Atom.to_string(key), ["mutare_", "mutare:"]))

  defp own_term?(_key), do: true

  @impl true
  def put({:env, app, key}, {:ok, value}), do: Application.put_env(app, key, value)
  def put({:env, app, key}, :error), do: Application.delete_env(app, key)
  def put({:system, name}, {:ok, value}), do: :os.putenv(name, value)
  def put({:system, name}, :error), do: :os.unsetenv(name)
  def put({:term, key}, {:ok, value}), do: :persistent_term.put(key, value)
  def put({:term, key}, :error), do: :persistent_term.erase(key)
  def put({:required, path}, :error), do: Code.unrequire_files([path])
  def put(:level, {:ok, level}), do: :logger.set_primary_config(:level, level)

  def put({:handler, id}, old) do
    telemetry(:detach, [id])

    with {:ok, [first | _] = handlers} <- old do
      telemetry(:attach_many, [
        id,
        Enum.map(handlers, & &1.event_name),
        first.function,
        first.config
      ])
    end
  end

  # It is the project's dependency, and not Mutare's.
  defp telemetry(function, args), do: apply(:telemetry, function, args)
end
