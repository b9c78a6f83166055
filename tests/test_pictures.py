"""What a picture shows, and what a notebook shows."""

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import optiling
from optiling import Finding, Tensor, impl_op_optiling
from optiling.kernel import Kernel
from optiling.schedule import Family, Schedule, regions_of
from optiling.search import compare, scan
from support import B1, PR, Count, X, answering, registry_of


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def traced(write=lambda y: [Family(y, True, 0, y.nbytes)], findings=(), **output):
    def trace(subject):
        x, y = regions_of(subject.call)
        y = y._replace(**output)
        return Schedule([x, y], [Family(x, False, 0, 4), *write(y)], findings=findings)

    registry = registry_of(answering(0).layout(Count), Kernel("Op", trace=trace))
    return optiling.draw("Op", [X], soc=B1, registry=registry)


def test_the_figure_shows_idle_cores_and_the_tiles_size():
    figure = optiling.draw("Sigmoid", [Tensor((4, 4096), "float32")], soc=B1)  # a row for a core
    words = " ".join(texts(figure))
    assert "44 of 48 idle" in words
    assert "the largest of 4 tiles, 4096 elements, 16384 B" in words
    (outline,) = figure.axes[0].patches
    assert (outline.get_xy(), outline.get_width(), outline.get_height()) == ((0, 0), 4096, 1)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_each_of_64_cores_has_its_own_colour_and_its_number():
    output = optiling.draw("AdjacentDifference", [Tensor((2**20,), "int8")], soc=PR).axes[0]
    assert len(set(map(tuple, output.images[0].get_array().reshape(-1, 3)))) == 64
    assert {text.get_text() for text in output.texts} == set(map(str, range(64)))


def test_no_finding_is_cut_off():
    messages = [" ".join(f"word{n}_{at}" for at in range(60)) for n in range(9)]
    figure = traced(findings=[Finding("deadlock", message) for message in messages])
    assert set(" ".join(messages).split()) <= set(" ".join(texts(figure)).split())
    figure.draw_without_rendering()
    for text in figure.axes[-1].texts:
        assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())


def test_what_is_no_fault_is_not_drawn_as_one():
    def add(y):
        return [Family(y, True, 0, 16, core, atomic="add") for core in (0, 1)]

    words = " ".join(texts(traced(add, initialised=True)))
    for part in ("light grey: left as it is", "dark grey: several writes", "is not described"):
        assert part in words
    assert "black: unwritten" in " ".join(texts(traced(lambda y: [Family(y, True, 0, 16)])))


def test_a_draw_that_fails_keeps_the_earlier_picture(tmp_path, monkeypatch):
    def fail(figure, file, **options):
        file.write(b"half")
        raise MemoryError

    (tmp_path / "a.png").write_bytes(b"earlier")
    (tmp_path / "link.png").symlink_to("a.png")
    with monkeypatch.context() as patch, pytest.raises(MemoryError):  # noqa: PT012
        patch.setattr(Figure, "savefig", fail)
        optiling.draw("Sigmoid", [X], soc=B1, path=tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes() == b"earlier"
    assert optiling.draw("Sigmoid", [X], soc=B1, path=tmp_path / "link.png").status == "ok"
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "link.png"]


def test_a_notebook_shows_tables_in_which_a_message_stays_text():
    def refuse(context):
        if context.input(0).elements == 8:
            raise optiling.TilingRefused("<script>")
        return optiling.Tiling(Count(0), 0, 1)

    other = impl_op_optiling(answering(0).prototype, "other", priority=1).tiling(refuse)
    options = {"registry": registry_of(answering(0), other)}
    examples = {"examples": [optiling.sampling.Example([X])], "socs": B1, "cases": 5}
    for result in (
        optiling.sweep("Op", **options, **examples),
        compare("Op", "installed", "installed:default", **options, **examples),
        scan("Op", lambda n: [X], [1], soc=B1, **options),
    ):
        html = result._repr_html_()
        assert ("<table" in html, "&lt;script&gt;" in html, "<script>" in html) == (
            True,
            True,
            False,
        )
