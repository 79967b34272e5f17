- id: paper
  document: documents/paper.pdf
  category: invoices
  expected: {number: INV-1042, issued: 2026-11-03, currency: USD, total: 259.2}
- id: hosting
  document: documents/hosting.pdf
  category: invoices
  expected: {number: H-2026-311, issued: 2026-10-31, currency: GBP, total: 1440}
- id: freight
  document: documents/freight.pdf
  category: invoices
  expected: {number: F-88017, issued: 2026-12-14, currency: USD, total: 612.5}
- id: druck
  document: documents/druck.pdf
  category: german
  expected: {number: RE-5531, issued: 2026-11-02, currency: EUR, total: 1249.5}
- id: reinigung
  document: documents/reinigung.pdf
  category: german
  expected: {number: 2026-0907, issued: 2026-09-07, currency: EUR, total: 95.2}
- id: paper-return
  document: documents/paper-return.pdf
  category: credit notes
  expected: {number: CN-204, issued: 2026-11-17, currency: USD, total: -64.8}
- id: hosting-outage
  document: documents/hosting-outage.pdf
  category: credit notes
  expected: {number: HC-19, issued: 2026-11-05, currency: GBP, total: -144}
- id: freight-late
  document: documents/freight-late.pdf
  category: credit notes
  expected: {number: FC-310, issued: 2026-12-21, currency: USD, total: -75}
