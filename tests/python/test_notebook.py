from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples/python/first_lists.ipynb"


def test_the_notebook_shows_titles_a_report_and_a_plot(tmp_path: Path) -> None:
    notebook = nbformat.read(NOTEBOOK, as_version=4)  # type: ignore[no-untyped-call]
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    _, one_list, all_lists, report, plot = (cell.outputs[-1].data for cell in notebook.cells if "outputs" in cell)
    assert "title" in one_list["text/html"] and "NaN" not in one_list["text/html"] + all_lists["text/html"]
    assert report["text/html"].startswith("<iframe") and "image/png" in plot
