"""`run --help`, grouped by job."""

import click

_GROUPS = {
    "Start here": "memory harness model dataset sample set judge-model budget dry-run resume",
    "Debug and tune": "debug reuse-calls reuse-state",
    "Questions": "tasks questions limit seed presentation delivery trials",
    "Models and stores": "memory-model embedding-model service prices service-tier concurrency retries call-timeout",
    "Judges": "judge-prompt judge-controls control-scores",
    "Sandbox": "sandbox sandbox-memory sandbox-state timeout jobs cluster",
    "Results": "run-id runs-root strict json",
    "Many runs and held-out pools": "config rounds improver from-run sampling split split-file side force",
}


class GroupedHelp(click.Command):
    """A flag that no group names is listed last, so none can go missing."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            max(flag.opts, key=lambda name: name.startswith("--")).removeprefix("--"): row
            for flag in self.get_params(ctx)
            if (row := flag.get_help_record(ctx))
        }
        groups = {title: [rows.pop(name) for name in names.split() if name in rows] for title, names in _GROUPS.items()}
        for title, group in {**groups, "Other": list(rows.values())}.items():
            if group:
                with formatter.section(title):
                    formatter.write_dl([(flag.ljust(28), text) for flag, text in group], col_max=28)
