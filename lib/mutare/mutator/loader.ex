defmodule Mutare.Mutator.Loader do
  @moduledoc false
  # Makes custom mutators callable in this VM. One from a dependency, or from a file that
  # `.mutare.exs` requires, already is. Only for the others is the project compiled.

  @marker "mutare build path: "

  @spec load!([module()], Path.t()) :: :ok
  def load!(modules, root) do
    with [_ | _] = missing <- Enum.reject(modules, &Code.ensure_loaded?/1),
         do: add_test_build!(root, missing)

    Enum.each(modules, &check!/1)
  end

  defp add_test_build!(root, missing) do
    print = "IO.puts([?\\n, #{inspect(@marker)}, Mix.Project.build_path()])"
    options = [cd: root, env: [{"MIX_ENV", "test"}], stderr_to_stdout: true]
    {output, _status} = System.cmd("mix", ["eval", print], options)

    case Regex.run(~r/^#{@marker}(.+)$/m, output) do
      [_, build] ->
        # At the end of the path, so that a session's own modules keep their place.
        lib = Path.join(build, "lib")
        Code.append_paths(for app <- File.ls!(lib), do: Path.join([lib, app, "ebin"]))

      nil ->
        fail!("#{inspect(hd(missing))} is not loaded, and the project does not compile.", output)
    end
  end

  defp check!(module) do
    cond do
      not Code.ensure_loaded?(module) ->
        fail!("The custom mutator #{inspect(module)} was not found.", nil)

      not function_exported?(module, :name, 0) ->
        fail!("#{inspect(module)} is not a mutator: it has no name/0.", nil)

      not Enum.any?(1..2, &function_exported?(module, :mutate, &1)) ->
        fail!("#{inspect(module)} is not a mutator: it has no mutate/1 or mutate/2.", nil)

      true ->
        :ok
    end
  end

  @spec fail!(String.t(), String.t() | nil) :: no_return()
  defp fail!(title, detail) do
    raise Mutare.Error,
      reason: :invalid_mutator,
      title: title,
      detail: detail,
      next:
        "A custom mutator implements Mutare.Mutator. It lives in a dependency, in the project's " <>
          "test build, or in a file that .mutare.exs loads with Code.require_file/2."
  end
end
