"""The programs in the image, and the variable that picks one."""

PROGRAM_VARIABLE = "WATCHCLOCK_PROGRAM"
PROGRAMS = {
    "scan-controller": "watchclock.scans.main",
    "discovery-controller": "watchclock.discovery.main",
    "store": "watchclock.store.server",
    "audit-controller": "watchclock.audit.main",
    "audit-once": "watchclock.audit.cronjob",
    "node-check": "watchclock.nodecheck.main",
    "admission": "watchclock.admission.controller.main",
    "attestation-controller": "watchclock.attestation.main",
    "attestation-cleanup": "watchclock.attestation.cleanup",
    "keylime-certificates": "watchclock.attestation.keylime.certificates",
    "node-proof": "watchclock.attestation.prover",
    "node-survey": "watchclock.attestation.survey",
    "timesync-controller": "watchclock.timesync.controller.main",
    "time-agent": "watchclock.timesync.agent.main",
    "time-server": "watchclock.timesync.server",
    "time-restore": "watchclock.timesync.restore",
    "uploader": "watchclock.jobsdk.uploader",
    "parser": "watchclock.parsers.job",
    "cascading-scans": "watchclock.hooks.cascading.job",
    "parser-and-cascade": "watchclock.hooks.cascading.with_parser",
    "webhook": "watchclock.hooks.webhook",
    "notification": "watchclock.hooks.notification",
    "defectdojo": "watchclock.hooks.defectdojo.job",
    "rewrite-findings": "watchclock.hooks.rewrite",
}
