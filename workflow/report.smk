rule write_report:
    input:
        metrics="results/{study}/metrics.tsv",
    output:
        page="results/{study}/report.html",
    log:
        "work/{study}/logs/report.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=scaled(1000, 20),
        runtime=scaled(10, 0.1),
    params:
        settings=lambda wildcards: jobs.settings_file("report", {}),
    shell:
        'python "$SCRIPTS/report.py" --metrics {input.metrics:q} --page {output.page:q} 2> {log:q}'
