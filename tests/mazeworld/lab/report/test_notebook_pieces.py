import base64
import io
from xml.etree import ElementTree

from PIL import Image

from mazeworld.lab.report import notebook
from mazeworld.lab.report.plotting import styled_figure
from mazeworld.lab.report.tables import Table

MARKUP = '<b onclick="x">a & b</b>'


def test_users_text_stays_text():
    table = Table(MARKUP, [MARKUP, "n"], [[MARKUP, "1"]], MARKUP)
    shown = notebook.table_html(table)
    page = ElementTree.fromstring(notebook.output_html(notebook.text_html(MARKUP), shown))
    assert list(page.itertext()) == [*[MARKUP] * 3, "n", MARKUP, "1", MARKUP]
    assert not page.findall(".//*[@onclick]")


def test_a_figure_is_a_picture_inside_the_page():
    with styled_figure(2, 1) as figure:
        pass
    html = notebook.figure_html(figure, MARKUP).replace("></div>", "/></div>")
    picture = ElementTree.fromstring(html).find("img")
    data = base64.b64decode(picture.get("src").removeprefix("data:image/png;base64,"))
    assert (picture.get("alt"), Image.open(io.BytesIO(data)).size) == (MARKUP, (300, 150))
    assert Image.open(io.BytesIO(figure._repr_png_())).size == (192, 96)
