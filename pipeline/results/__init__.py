"""What comes out: visits, effort, the recall estimate, the report and the exports."""
