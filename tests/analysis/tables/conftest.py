import pytest

from psybooth.analysis.methods import METHODS
from psybooth.analysis.sources import read_sources
from psybooth.analysis.tables.choices import Choices
from psybooth.analysis.tables.tables import role_tables


@pytest.fixture
def read(tmp_path):
    def groups(content, method="psychometric", **options):
        data = content
        if isinstance(content, str | bytes):
            data = tmp_path / "table.csv"
            data.write_bytes(content.encode() if isinstance(content, str) else content)
        method = METHODS[method]
        choices, groups.notes = Choices.of(method, method.options(**options)), []
        found = read_sources(data, method, choices, groups.notes).sheets
        tables = role_tables(found, method, choices, groups.notes).groups
        if tables[0][0]:
            return {tuple(labels.values()): table.to_dict("list") for labels, table in tables}
        return tables[0][1].to_dict("list")

    return groups
