# For `dsh plugin add`. `khipu install` uses the same id, so the two never load twice.
- insert:
    - id: khipu
      name: dsh-khipu
