import ast
import html
import re
import subprocess
import sys
from inspect import signature
from pathlib import Path

import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import corehole


@pytest.fixture(scope="module")
def glycine():
    return corehole.predict("NCC(=O)O", directions="z")


def test_plots_show_the_arrays(glycine):
    ax = pyplot.subplots()[1]
    assert glycine.plot(ax, edge="O", sites=True, color="red") is ax
    oxygen = glycine["O"]
    first, second = (round(100 * error) for error in oxygen.expected_errors)
    labels = ["NCC(=O)O", "along 0,0,1", f"O4 (± {first} %)", f"O5 (± {second} %)"]
    assert [line.get_label() for line in ax.lines] == labels
    assert_array_equal(ax.lines[0].get_data(), [oxygen.energies_ev, oxygen.spectrum])
    assert [panel.get_title()[0] for panel in glycine.plot()] == ["C", "N", "O"]
    assert len(corehole.predict(["CO", "N", "CC"]).plot().lines) == 2


def test_pandas(glycine):
    sites = glycine.to_pandas()
    assert list(sites.label) == ["C2", "C3", "N1", "O4", "O5"]
    assert_array_equal(sites.binding_energy_ev[:2], glycine["C"].binding_energies_ev)
    curves = glycine["C"].to_pandas()
    assert_array_equal(curves.index, glycine["C"].energies_ev)
    assert_allclose(curves.C2 + curves.C3, curves.total, atol=1e-7)


def test_hyperspy_gets_a_calibrated_axis(glycine):
    signal = glycine.to_hyperspy("O", sites=True)
    assert_allclose(signal.axes_manager["Energy"].axis, glycine["O"].energies_ev)
    assert_allclose(signal.sum("Site").data, glycine.to_hyperspy("O").data, atol=1e-7)


def test_a_name_stays_text(glycine):
    atoms, name = glycine.structure, '"><script>$\\frac$'
    named = corehole.predict(corehole.Structure(atoms.numbers, atoms.positions_angstrom, name))
    report = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', named._repr_html_())[1]
    assert name not in html.unescape(report) and name in html.unescape(html.unescape(report))
    named.plot(edge="C").figure.canvas.draw()


def test_figures_are_saved(glycine, tmp_path):
    glycine.save(tmp_path / "glycine.PNG")
    assert pyplot.imread(tmp_path / "glycine.PNG", "png").std() > 0


def test_only_numpy_is_needed():
    code = """if True:
        import sys
        before = set(sys.modules)
        import corehole
        corehole.predict("CO")["C"].peaks()
        loaded = {name.split(".")[0] for name in set(sys.modules) - before}
        print(*sorted(name for name in loaded - sys.stdlib_module_names if name[0] != "_"))
    """
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"corehole", b"numpy"]


def test_the_stub_describes_the_native_module():
    def check(body, owner):
        declared = {node.name: node for node in body if hasattr(node, "name")}
        public = {name for name in vars(owner) if name[0] != "_" and not name.isupper()}
        assert {name for name in declared if name[0] != "_"} == public
        for name in public:
            node, found = declared[name], getattr(owner, name)
            if isinstance(node, ast.ClassDef):
                check(node.body, found)
            else:
                assert [one.arg for one in node.args.args] == list(signature(found).parameters)

    stub = Path(corehole.__file__).with_name("_native.pyi")
    check(ast.parse(stub.read_text()).body, corehole._native)


def test_the_manuals_examples_run(repository):
    blocks = re.findall(r"```python\n(.*?)```", (repository / "docs/python.md").read_text(), re.S)
    assert len(blocks) >= 3
    exec("\n".join(blocks), {})
