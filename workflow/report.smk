from cohortrisk.phrases import SIMULATED_WARNING


# Files in `results/` are flagged `update`, so that Snakemake does not delete them before their successors exist.
rule write_report:
    input:
        shareable=rules.publish_results.output.shareable,
    output:
        page=report(update("results/{study}/report.html"), caption="captions/page.rst", category="{study}"),
        workbook=report(update("results/{study}/tables.xlsx"), caption="captions/workbook.rst", category="{study}"),
        manuscript=update("results/{study}/manuscript.docx"),
        folder=report(
            directory("work/{study}/report"),
            patterns=["figures/{figure}.svg"],
            caption="captions/figure.rst",
            category="{study}",
            subcategory="Figures",
        ),
    log:
        "work/{study}/logs/report.log",
    conda:
        "../envs/report.yaml"
    threads: 2
    resources:
        mem_mb=scaled(2000, 0),
        runtime=scaled(10, 0),
    params:
        settings=lambda wildcards: jobs.settings_file("report", jobs.owner(PLAN.studies[wildcards.study])),
        results=subpath(output.page, parent=True),
        data=lambda wildcards: SIMULATED_WARNING if PLAN.studies[wildcards.study].is_simulated else "",
    shell:
        "step report --shareable {input.shareable:q} --folder {output.folder:q} --results {params.results:q}"
        " < {params.settings:q} 2> {log:q}"


use rule write_report as write_exact_report with:
    input:
        shareable=rules.write_exact_tables.output.shareable,
    output:
        folder=directory("work/{study}/exact"),
    log:
        "work/{study}/logs/exact_report.log",
    params:
        settings=lambda wildcards: jobs.settings_file("report", None),
        results=subpath(output.folder, parent=True),


# Only for a run that asks for a table, and not for the report.
rule deliver_tables:
    input:
        shareable=rules.publish_results.output.shareable,
    output:
        [update(f"results/{{study}}/{name}") for name in workspace.TABLE_TARGETS],
    log:
        "work/{study}/logs/deliver.log",
    conda:
        "../envs/report.yaml"
    threads: 1024  # All there are, so that it never runs beside the report's job.
    resources:
        mem_mb=scaled(200, 0),
        runtime=scaled(5, 0),
    params:
        settings=lambda wildcards: jobs.settings_file("deliver", jobs.owner(PLAN.studies[wildcards.study])),
        results=subpath(output[0], parent=True),
    shell:
        "step deliver --shareable {input.shareable:q} --results {params.results:q} < {params.settings:q} 2> {log:q}"
