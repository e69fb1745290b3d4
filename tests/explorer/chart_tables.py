"""Reads the tables of charts."""


def get_column(chart, name):
    """Return the values in the column `name` of the table of `chart`."""
    table = chart.build_table()
    return [row[table.columns.index(name)] for row in table.rows]
