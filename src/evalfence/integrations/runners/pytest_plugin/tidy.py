"""Takes out of a test's code whatever cannot change its result, so that tidying it is no edit."""

from __future__ import annotations

import ast
import re

_PRINTING = re.compile(r"print|(log|logger|logging)\.(debug|info|warning|error)")


class Tidy(ast.NodeTransformer):
    """Drops annotations, the messages of assertions, and printing."""

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node  # the annotations of a model are what it checks

    def visit_arguments(self, node: ast.arguments) -> ast.AST:
        node.args = [each for each in node.args if each.arg != "record_property"]
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return ast.Assign([node.target], node.value, lineno=node.lineno) if node.value else None

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(node.test)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if _PRINTING.fullmatch(called_name(node)) else node


def called_name(statement: ast.stmt) -> str:
    """What the statement calls, such as `logger.info`, if it is only a call."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return ast.unparse(statement.value.func)
    return ""


def number_locals(function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    """Names each local variable by the order in which it is first set. Parameters keep their names."""
    parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    numbered: dict[str, str] = {}
    for statement in function.body:
        if isinstance(statement, ast.Assert):
            continue  # or one more assertion with a loop would renumber the rest
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id not in parameters:
                numbered.setdefault(node.id, f"local {len(numbered)}")
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            node.id = numbered.get(node.id, node.id)
