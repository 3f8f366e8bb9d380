rule split_gaps:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_predictions.output.predictions,
    output:
        tables=directory("work/{study}/case_mix"),
    log:
        "work/{study}/logs/case_mix.log",
    conda:
        "../envs/evaluate.yaml"
    threads: 8
    resources:
        mem_mb=scaled(2000, 50),
        runtime=scaled(15, 0.5),
    params:
        settings=study_settings("case_mix", explaining.case_mix),
    shell:
        "launch case_mix --records {input.records:q} --predictions {input.predictions:q}"
        " --threads {threads} --tables {output.tables:q} < {params.settings:q} 2> {log:q}"


use rule collect_predictions as collect_repairs with:
    input:
        records=rules.assemble_study.output.records,
        risks=of_each_fit(rules.fit_model.output.risks, explaining.collect_repairs),
    output:
        predictions="work/{study}/repairs/predictions.parquet",
    log:
        "work/{study}/logs/collect_repairs.log",
    params:
        settings=study_settings("collect", explaining.collect_repairs),


use rule evaluate_models as evaluate_repairs with:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_repairs.output.predictions,
        refits=[],
    output:
        tables=directory("work/{study}/repairs/evaluation"),
    log:
        "work/{study}/logs/evaluate_repairs.log",
    params:
        settings=study_settings("evaluate", explaining.evaluate_repairs),
