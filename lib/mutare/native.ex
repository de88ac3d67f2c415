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

  @spec scan_files([map()], map()) :: [{atom(), map() | String.t()}]
  def scan_files(_sources, _settings), do: :erlang.nif_error(:not_loaded)

  @spec scan_nodes(reference()) :: [map()]
  def scan_nodes(_handle), do: :erlang.nif_error(:not_loaded)

  @spec scan_unrouted([reference()]) :: String.t() | nil
  def scan_unrouted(_handles), do: :erlang.nif_error(:not_loaded)

  @spec scan_list_ignores([reference()]) :: [String.t()]
  def scan_list_ignores(_handles), do: :erlang.nif_error(:not_loaded)

  @spec scan_families() :: [Mutare.Scan.family()]
  def scan_families, do: :erlang.nif_error(:not_loaded)

  @spec scan_explain(String.t()) :: String.t() | nil
  def scan_explain(_name), do: :erlang.nif_error(:not_loaded)

  @spec numeric_alternatives(number(), number(), number(), number()) :: [{number(), [String.t()]}]
  def numeric_alternatives(_value, _succ, _pred, _zero), do: :erlang.nif_error(:not_loaded)

  ## Render

  @spec render_files([map()]) :: [map()]
  def render_files(_jobs), do: :erlang.nif_error(:not_loaded)

  @spec render_check([map()], [map()]) :: [{String.t(), [tuple()]}]
  def render_check(_jobs, _metamutants), do: :erlang.nif_error(:not_loaded)

  ## Scope

  @spec scope_files([map()], map()) :: {:ok, [String.t()]} | {:error, tuple()}
  def scope_files(_apps, _scope), do: :erlang.nif_error(:not_loaded)

  @spec scope_select([map()], map()) :: {:ok, [String.t()]} | {:error, tuple()}
  def scope_select(_sources, _scope), do: :erlang.nif_error(:not_loaded)

  ## Signals

  @spec exit_on_signals(boolean()) :: :ok
  def exit_on_signals(_on), do: :erlang.nif_error(:not_loaded)

  ## Sandbox and plan

  @spec sandbox_lock(Path.t()) :: {:ok, reference() | nil} | {:error, String.t()}
  def sandbox_lock(_path), do: :erlang.nif_error(:not_loaded)

  @spec sandbox_unlock(reference()) :: boolean()
  def sandbox_unlock(_lock), do: :erlang.nif_error(:not_loaded)

  @spec sandbox_mirror(map()) :: {:ok, {}} | {:error, String.t()}
  def sandbox_mirror(_mirror), do: :erlang.nif_error(:not_loaded)

  @spec sandbox_digests(Path.t(), Path.t()) ::
          {:ok, [{Path.t(), non_neg_integer()}]} | {:error, String.t()}
  def sandbox_digests(_root, _skip), do: :erlang.nif_error(:not_loaded)

  @spec sandbox_relocate(binary(), map()) :: binary()
  def sandbox_relocate(_beam, _relocation), do: :erlang.nif_error(:not_loaded)

  @spec plan([map()], map(), map()) :: [map()]
  def plan(_candidates, _evidence, _settings), do: :erlang.nif_error(:not_loaded)

  @spec plan_invert([[non_neg_integer()]]) :: %{non_neg_integer() => [non_neg_integer()]}
  def plan_invert(_lists), do: :erlang.nif_error(:not_loaded)

  @spec plan_limits(map(), boolean(), map()) :: %{quick: map(), patient: map()}
  def plan_limits(_probed, _test?, _policy), do: :erlang.nif_error(:not_loaded)

  ## Report

  def report_formats, do: :erlang.nif_error(:not_loaded)
  def report_load(_run), do: :erlang.nif_error(:not_loaded)
  def report_render(_run, _settings, _format), do: :erlang.nif_error(:not_loaded)
  def report_view(_run, _settings, _view), do: :erlang.nif_error(:not_loaded)
  def report_write(_run, _settings, _format, _path), do: :erlang.nif_error(:not_loaded)
  def report_score(_statuses), do: :erlang.nif_error(:not_loaded)
  def report_headline(_statuses), do: :erlang.nif_error(:not_loaded)
  def report_gates(_statuses, _gates), do: :erlang.nif_error(:not_loaded)
  def report_merge(_paths), do: :erlang.nif_error(:not_loaded)
  def report_printable(_text), do: :erlang.nif_error(:not_loaded)
end
