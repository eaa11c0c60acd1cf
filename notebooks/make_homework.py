"""Make the homework from the walkthrough. Run it after any change: python make_homework.py

In each cell tagged "exercise", every function but `__init__` keeps only its docstring.
"""

import ast
from pathlib import Path

import nbformat

FOLDER = Path(__file__).parent
OPENINGS = {
    ".ipynb": """# Homework: build the Transformer

This is [the walkthrough](build_the_transformer.ipynb) with the bodies left blank. \
[中文版](homework.zh.ipynb)

Work in a copy, from the top. Replace each `raise NotImplementedError` with your code, and run the \
cell. Its last line checks your part: it prints ✓, or ✗ and a hint. Go on when you have the ✓, \
since later cells use that part. Each `__init__` is given, and so is the export at the end. If you \
are stuck, the walkthrough has the answer under the same heading.""",
    ".zh.ipynb": """# 作业：动手搭建 Transformer

这份作业就是[教程](build_the_transformer.zh.ipynb)本身，只是函数体留空了。[English](homework.ipynb)

请复制一份，从头做起。把每处 `raise NotImplementedError` 换成你的代码，再运行该单元格。\
单元格的最后一行会检查你的实现：正确时打印 ✓，否则打印 ✗ 和一条英文提示。\
后面的单元格要用到前面的部件，所以请得到 ✓ 再继续。各个 `__init__` 和最后的导出部分已经写好。\
卡住时，可以在教程的同名小节里找到答案。""",
}


def blank(source: str) -> str:
    lines = source.split("\n")
    functions = [x for x in ast.walk(ast.parse(source)) if isinstance(x, ast.FunctionDef)]
    for function in sorted(functions, key=lambda function: -function.lineno):
        if function.name != "__init__":
            docstring = function.body[0]
            body = " " * docstring.col_offset + "raise NotImplementedError  # Your code here."
            lines[docstring.end_lineno : function.end_lineno] = [body]
    return "\n".join(lines)


def homework(suffix: str) -> nbformat.NotebookNode:
    notebook = nbformat.read(FOLDER / f"build_the_transformer{suffix}", as_version=4)
    notebook.cells[0].source = OPENINGS[suffix]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if "exercise" in cell.metadata.get("tags", ()):
            cell.source = blank(cell.source)
    return notebook


if __name__ == "__main__":
    for suffix in OPENINGS:
        nbformat.write(homework(suffix), FOLDER / f"homework{suffix}")
