rule evaluate_share:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_predictions.output.predictions,
    output:
        share=temp(directory("work/{study}/_shares/{number}-of-{jobs}")),
    log:
        "work/{study}/logs/evaluate/{number}-of-{jobs}.log",
    conda:
        "../envs/evaluate.yaml"
    threads: 8
    resources:
        mem_mb=scaled(2000, 25),
        runtime=scaled(15, 0.5),
    params:
        settings=study_settings("evaluate", jobs.evaluate),
    shell:
        "step evaluate_share --records {input.records:q} --predictions {input.predictions:q}"
        " --number {wildcards.number} --jobs {wildcards.jobs} --threads {threads} --share {output.share:q}"
        " < {params.settings:q} 2> {log:q}"


rule evaluate_models:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_predictions.output.predictions,
        refits=refitted_risks,
        shares=evaluation_shares,
    output:
        tables="work/{study}/evaluation/.finished",
    log:
        "work/{study}/logs/evaluate.log",
    conda:
        "../envs/evaluate.yaml"
    threads: 8
    resources:
        mem_mb=scaled(2000, 25),
        runtime=scaled(15, 0.5),
    params:
        settings=study_settings("evaluate", jobs.evaluate),
    shell:
        "step evaluate --records {input.records:q} --predictions {input.predictions:q}"
        " --refits {input.refits:q} --shares {input.shares:q} --threads {threads} --tables {output.tables:q}"
        " < {params.settings:q} 2> {log:q}"


rule split_gaps:
    input:
        records=rules.assemble_study.output.records,
        predictions=rules.collect_predictions.output.predictions,
    output:
        tables="work/{study}/case_mix/.finished",
    log:
        "work/{study}/logs/case_mix.log",
    conda:
        "../envs/evaluate.yaml"
    threads: 8
    resources:
        mem_mb=scaled(2000, 50),
        runtime=scaled(15, 0.5),
    params:
        settings=study_settings("case_mix", jobs.case_mix),
    shell:
        "step case_mix --records {input.records:q} --predictions {input.predictions:q}"
        " --threads {threads} --tables {output.tables:q} < {params.settings:q} 2> {log:q}"
