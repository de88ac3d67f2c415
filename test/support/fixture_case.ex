defmodule Mutare.FixtureCase do
  @moduledoc false
  # Gives a test `root`, an empty folder for its project, with a space in its path.

  use ExUnit.CaseTemplate

  using do
    quote do
      import Mutare.Fixture

      @moduletag timeout: 300_000
      @moduletag :end_to_end
    end
  end

  setup do
    name = "mutare test #{System.pid()}-#{System.unique_integer([:positive])}"
    folder = Path.join(System.tmp_dir!(), name)
    File.mkdir_p!(Path.join(folder, "subject"))
    on_exit(fn -> File.rm_rf!(folder) end)
    %{folder: folder, root: Path.join(folder, "subject")}
  end
end
