rule write_report:
    input:
        shareable=rules.publish_results.output.shareable,
    output:
        folder=report(
            directory("work/{study}/_report"),
            patterns=["figures/{figure}.svg", "{workbook}.xlsx"],
            caption="captions/exhibit.rst",
            category="{study}",
            subcategory="Figures and tables",
        ),
    log:
        "work/{study}/logs/report.log",
    benchmark:
        "work/{study}/logs/report.benchmark.tsv"
    conda:
        "../envs/report.yaml"
    threads: 2
    resources:
        mem_mb=scaled(2000, 0),
        runtime=scaled(10, 0),
    params:
        code=lambda wildcards: jobs.settings_of("report", None),
        data=simulated_warning,
    script:
        "../scripts/report.py"


use rule write_report as write_exact_report with:
    input:
        shareable=rules.write_exact_tables.output.shareable,
    output:
        folder=directory("work/{study}/_exact_report"),
    log:
        "work/{study}/logs/exact_report.log",
    benchmark:
        "work/{study}/logs/exact_report.benchmark.tsv"


# Snakemake deletes an output before its job, unless it is flagged `update`. Then a failed job's copy is put back. So
# delivery is a brief job of its own, and the files that people edit are not among its outputs.
rule deliver_report:
    input:
        sources=[rules.publish_results.output.shareable, rules.write_report.output.folder],
    output:
        report(update("results/{study}/report.html"), caption="captions/page.rst", category="{study}"),
    log:
        "work/{study}/logs/deliver_report.log",
    benchmark:
        "work/{study}/logs/deliver_report.benchmark.tsv"
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=scaled(200, 0),
        runtime=scaled(5, 0),
        results_folder=1,
    params:
        settings=study_settings("deliver", jobs.owner),
        results=subpath(output[0], parent=True),
        data=simulated_warning,
    script:
        "../scripts/deliver.py"


# Only for a run that asks for a table, and not for the report.
use rule deliver_report as deliver_tables with:
    input:
        sources=[rules.publish_results.output.shareable],
    output:
        [update(f"results/{{study}}/{name}") for name in workspace.TABLE_TARGETS],
    log:
        "work/{study}/logs/deliver_tables.log",
    benchmark:
        "work/{study}/logs/deliver_tables.benchmark.tsv"


use rule deliver_report as deliver_exact_report with:
    input:
        sources=[rules.write_exact_tables.output.shareable, rules.write_exact_report.output.folder],
        after=rules.publish_results.output.shareable,
    output:
        update("work/{study}/exact/report.html"),
    log:
        "work/{study}/logs/deliver_exact_report.log",
    benchmark:
        "work/{study}/logs/deliver_exact_report.benchmark.tsv"


# This runs nothing. It lets those files be asked for by name.
rule name_documents:
    input:
        rules.deliver_report.output,
    output:
        update("results/{study}/tables.xlsx"),
        update("results/{study}/manuscript.docx"),
