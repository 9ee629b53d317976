"""`jetsmith emd`: the jets that an analysis selects, compared in blocks of pairs."""
