rule model_marker:
    input:
        records=rules.assemble_study.output.records,
        folds=rules.assemble_study.output.folds,
    output:
        folder=directory("work/{study}/marker"),
    log:
        "work/{study}/logs/marker.log",
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 100),
        runtime=scaled(10, 1),
    params:
        settings=lambda wildcards: jobs.settings_file("marker", jobs.marker(PLAN.studies[wildcards.study])),
    shell:
        "launch marker --records {input.records:q} --folds {input.folds:q} --folder {output.folder:q}"
        " < {params.settings:q} 2> {log:q}"
