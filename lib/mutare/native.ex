defmodule Mutare.Native do
  @moduledoc false
  # The stubs of the NIF in `native/mutare_nif`, grouped by stage.

  # The library is built after this module, so the compiler must not load it.
  @compile {:autoload, false}
  @on_load :load

  defp load do
    :mutare
    |> Application.app_dir("priv/native/mutare_nif")
    |> to_charlist()
    |> :erlang.load_nif(0)
  end

  ## Scan

  ## Render

  ## Scope

  ## Sandbox and plan

  ## Report
end
