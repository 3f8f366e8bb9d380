from cohortrisk.publish.notes import SIMULATED_WARNING


rule write_report:
    input:
        study=rules.publish_results.output.study,
        published=rules.publish_results.output.stamp,
    output:
        page=report("results/{study}/report.html", caption="captions/page.rst", category="{study}"),
        workbook=report("results/{study}/tables.xlsx", caption="captions/workbook.rst", category="{study}"),
        figures=report(
            directory("results/{study}/figures"),
            patterns=["{figure}.svg"],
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
        settings=lambda wildcards: jobs.settings_file("report", {}),
        data=lambda wildcards: SIMULATED_WARNING * PLAN.studies[wildcards.study].is_simulated,
    shell:
        "launch report --study {input.study:q} --page {output.page:q} --workbook {output.workbook:q}"
        " --figures {output.figures:q} 2> {log:q}"
