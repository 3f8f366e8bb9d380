rule fit_model:
    input:
        records=rules.assemble_study.output.records,
        folds=rules.assemble_study.output.folds,
    output:
        risks="work/{study}/fits/{model}/{fold}.parquet",
        details="work/{study}/fits/{model}/{fold}.json",
    log:
        "work/{study}/logs/fit/{model}/{fold}.log",
    priority: fit_priority
    conda:
        "../envs/models.yaml"
    threads: fit_threads
    resources:
        mem_mb=scaled(2000, 100),
        runtime=scaled(10, 1),
    params:
        settings=fit_settings,
    shell:
        "launch fit --records {input.records:q} --folds {input.folds:q} --fold {wildcards.fold:q}"
        " --threads {threads} --risks {output.risks:q} --details {output.details:q} < {params.settings:q} 2> {log:q}"


rule refit_model:
    input:
        records=rules.assemble_study.output.records,
    output:
        risks="work/{study}/refits/{model}/{batch}.npy",
    log:
        "work/{study}/logs/refit/{model}/{batch}.log",
    conda:
        "../envs/models.yaml"
    threads: 1
    resources:
        mem_mb=scaled(2000, 100),
        runtime=scaled(30, 20),
    params:
        settings=refit_settings,
    shell:
        "launch refit --records {input.records:q} --risks {output.risks:q} < {params.settings:q} 2> {log:q}"


rule collect_predictions:
    input:
        records=rules.assemble_study.output.records,
        risks=of_each_fit(rules.fit_model.output.risks),
    output:
        predictions="work/{study}/predictions.parquet",
    log:
        "work/{study}/logs/collect.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=scaled(1000, 5),
        runtime=scaled(5, 0.01),
    params:
        settings=study_settings("collect", jobs.collect),
    shell:
        "launch collect --records {input.records:q} --risks {input.risks:q}"
        " --predictions {output.predictions:q} < {params.settings:q} 2> {log:q}"
