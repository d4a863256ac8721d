late_default: late
