name: clinic
country: GB
memory: {log_days: 30}
