from playwright.sync_api import expect

from tests.browser.jupyter import write_notebook
from tests.importer.studio import Item, q
from tests.support import read


def test_an_item_is_loaded_into_its_cell_with_what_could_not_be_imported(server, folder):
    item = Item()
    item.save(item.add("tMongoDBInput", "name", COLLECTION=q("people")))
    item.add("tLogRow", after=item.rows("name", "Ada"))
    before = read(path := item.store())
    with server.open(write_notebook(folder / "load.ipynb", "%load_ext talend_nb", f"%tjob load {path}")) as notebook:
        notebook.run_all()
        editor = notebook.editor(1)
        assert editor.at("tMongoDBInput_1")[0] < editor.at("tFileOutputDelimited_1")[0]
        editor.tab("Problems")
        expect(editor.root).to_contain_text("could not be imported")
        editor.click("tMongoDBInput_1", click_count=2)
        expect(editor.root.get_by_role("tabpanel")).to_contain_text('COLLECTION = "people"')
        assert editor.cy("cy.$id('tFileOutputDelimited_1').data('label')").endswith("_1")
        editor.click("tLogRow_1")
        editor.tab("Rows")
        assert editor.rows("tLogRow_1") == [["Ada"]]
        assert notebook.save().cells[1].source.startswith("%%tjob job\njob(")
    assert read(path) == before
