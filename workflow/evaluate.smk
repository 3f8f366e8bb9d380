rule evaluate_share:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_predictions.output.predictions,
    output:
        share=temp(directory("work/{study}/_shares/{number}-of-{jobs}")),
    log:
        "work/{study}/logs/evaluate/{number}-of-{jobs}.log",
    benchmark:
        "work/{study}/logs/evaluate/{number}-of-{jobs}.benchmark.tsv"
    conda:
        "../envs/evaluate.yaml"
    threads: 8
    resources:
        mem_mb=scaled(2000, 25),
        runtime=scaled(15, 0.5),
    params:
        settings=study_settings("evaluate_share", jobs.evaluate),
    script:
        "../scripts/evaluate_share.py"


rule evaluate_models:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_predictions.output.predictions,
        refits=refitted_risks,
        shares=evaluation_shares,
        checked=rules.check_study.output,
    output:
        tables="work/{study}/evaluation/.finished",
    log:
        "work/{study}/logs/evaluate.log",
    benchmark:
        "work/{study}/logs/evaluate.benchmark.tsv"
    conda:
        "../envs/evaluate.yaml"
    threads: 8
    resources:
        mem_mb=scaled(2000, 25),
        runtime=scaled(15, 0.5),
    params:
        settings=study_settings("evaluate", jobs.evaluate),
    script:
        "../scripts/evaluate.py"


rule split_gaps:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_predictions.output.predictions,
    output:
        tables="work/{study}/case_mix/.finished",
    log:
        "work/{study}/logs/case_mix.log",
    benchmark:
        "work/{study}/logs/case_mix.benchmark.tsv"
    conda:
        "../envs/evaluate.yaml"
    threads: 8
    resources:
        mem_mb=scaled(2000, 50),
        runtime=scaled(15, 0.5),
    params:
        settings=study_settings("case_mix", jobs.case_mix),
    script:
        "../scripts/case_mix.py"
