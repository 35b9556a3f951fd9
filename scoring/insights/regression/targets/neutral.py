"""The case as it is, for any other harness."""

from scoring.insights.regression.targets.target import Target

TARGET = Target(
    label="Plain JSON",
    test=lambda case, _engine: case.model_dump(mode="json"),
    how_to_run="Give your agent the history, answer its tools from the recorded results, and check what is expected.",
    file_name="tests.json",
    renders_templates=False,
)
