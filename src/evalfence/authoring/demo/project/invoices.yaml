# Invoices of companies that do not exist, written and labelled by a model for this demo.
- id: goods-01
  category: goods
  invoice: |
    Specimen Stationery
    Invoice SS-1041
    10 reams A4 paper at 4.90: 49.00
    2 staplers at 11.50: 23.00
    Total: $72.00
  expected: {total: 72.00}
- id: goods-02
  category: goods
  invoice: |
    Placeholder Pipes & Valves
    Invoice no. PV-22817
    Copper pipe, 30 m: 267.00
    Elbow joints x40: 54.00
    Subtotal 321.00
    Sales tax 8% 25.68
    Total 346.68
  expected: {total: 346.68}
- id: goods-03
  category: goods
  invoice: |
    MAKE-BELIEVE BAKERY
    Order MB-310, delivered 4 March
    Sourdough x24 108.00
    Croissants x60 90.00
    TOTAL 198.00
  expected: {total: 198.00}
- id: goods-04
  category: goods
  invoice: |
    Imaginary Timber Co.
    Invoice IT-5520
    Oak boards, 14 at 86.00: 1,204.00
    Delivery: 75.00
    Amount due: $1,279.00
  expected: {total: 1279.00}
- id: goods-05
  category: goods
  invoice: |
    Notreal Lab Supplies
    Ref NL-90412
    Nitrile gloves, 20 boxes 170.00
    Pipette tips, 5 racks 62.25
    Total due in 30 days: $232.25
  expected: {total: 232.25}
- id: goods-06
  category: goods
  invoice: |
    Fable Office Furniture
    Invoice FO-778
    6 standing desks 3,294.00
    6 chairs 1,674.00
    Subtotal 4,968.00
    VAT 20% 993.60
    Total £5,961.60
  expected: {total: 5961.60}
- id: goods-07
  category: goods
  invoice: |
    Pretend Print Shop
    Job PP-2026-114
    500 flyers, double-sided ..... 89.00
    Total ..... 89.00
    Thank you for your order.
  expected: {total: 89.00}
- id: goods-08
  category: goods
  invoice: |
    Storybook Seeds
    Invoice SB-63
    Tomato, 12 packets 35.40
    Basil, 8 packets 19.60
    Postage 4.95
    Order total 59.95
  expected: {total: 59.95}
- id: goods-09
  category: goods
  invoice: |
    Mock Turtle Coffee Roasters
    Wholesale invoice MT-4471
    House blend, 18 kg at 21.00 378.00
    Balance due 378.00
  expected: {total: 378.00}
- id: goods-10
  category: goods
  invoice: |
    Hypothetical Hardware
    Invoice HH-18830
    Total: $41.17
    Wood screws 12.99
    Wall plugs 6.49
    Drill bits 21.69
  expected: {total: 41.17}
- id: goods-11
  category: goods
  invoice: |
    Dummy Data Cables
    Invoice DD-7002, your order 5518
    Patch cable 2 m x100 185.00
    24-port switch 329.00
    Shipping 0.00
    Grand total USD 514.00
  expected: {total: 514.00}
- id: goods-12
  category: goods
  invoice: |
    Figment Fabrics
    Invoice FF-209
    Linen, 42.5 m at 16.00 680.00
    Thread 14.80
    Invoice total: 694.80
    Late payments incur a fee of 25.00.
  expected: {total: 694.80}
- id: goods-13
  category: goods
  invoice: |
    Unreal Tyres
    Invoice UT-3391
    4 winter tyres 436.00
    Disposal fee 12.00
    Subtotal 448.00
    Tax 31.36
    Amount due 479.36
  expected: {total: 479.36}
- id: goods-14
  category: goods
  invoice: |
    Sample Street Florists
    Invoice SF-88
    Lobby arrangement, 4 weeks at 55.00
    Total $220.00
  expected: {total: 220.00}
- id: services-01
  category: services
  invoice: |
    Fictional Plumbing
    Invoice FP-1207
    Call-out 65.00
    Labour, 2.5 h at 58.00 145.00
    Parts 23.40
    Total due 233.40
  expected: {total: 233.40}
- id: services-02
  category: services
  invoice: |
    Daydream Design Studio
    Invoice DS-2026-031
    Logo and brand guide, fixed fee
    Amount due: $4,800.00
    Payable within 14 days.
  expected: {total: 4800.00}
- id: services-03
  category: services
  invoice: |
    Nowhere Freight
    Freight bill NF-660231
    3 pallets, depot to store 540.00
    Fuel surcharge 48.60
    Total charges 588.60
  expected: {total: 588.60}
- id: services-04
  category: services
  invoice: |
    Invented Translations
    Invoice TR-415
    8,200 words at 0.14 1,148.00
    Certification 40.00
    Total 1,188.00
  expected: {total: 1188.00}
- id: services-05
  category: services
  invoice: |
    Tall Tale Roofing
    Invoice TT-952
    Replace gutters and flashing 3,600.00
    Total 3,600.00
    To pay in parts, ask for three instalments of 1,200.00.
  expected: {total: 3600.00}
- id: services-06
  category: services
  invoice: |
    Mirage Cleaning
    Invoice MC-3018 for April
    22 evening visits at 48.00 1,056.00
    Windows 120.00
    Subtotal 1,176.00
    VAT 235.20
    Total 1,411.20
  expected: {total: 1411.20}
- id: services-07
  category: services
  invoice: |
    Example & Example Accountants
    Fee note EE-274
    Year-end accounts 1,850.00
    Payroll, 12 months 540.00
    Balance due £2,390.00
  expected: {total: 2390.00}
- id: services-08
  category: services
  invoice: |
    Phantom Pest Control
    Service ticket PH-5106
    Quarterly inspection 95.00
    Total 95.00
    Next visit: 12 September
  expected: {total: 95.00}
- id: services-09
  category: services
  invoice: |
    Let's Pretend Catering
    Invoice LP-640
    Lunch for 45 at 18.50 832.50
    Service 10% 83.25
    TOTAL DUE $915.75
  expected: {total: 915.75}
- id: services-10
  category: services
  invoice: |
    Madeup Motors
    Repair order MM-20419
    Brake pads 118.00
    Labour 1.5 h 142.50
    Subtotal 260.50
    Tax 15.63
    Total 276.13
  expected: {total: 276.13}
- id: services-11
  category: services
  invoice: |
    Folklore Legal
    Invoice FL-1189
    Lease review, 6.2 h at 310.00 1,922.00
    Filing fees 85.00
    Total fees and costs: 2,007.00
  expected: {total: 2007.00}
- id: services-12
  category: services
  invoice: |
    [smudged scan]
    Stand-In Lift Maintenance
    Invoice SL-733
    Annual service of two lifts
    Contract year 3 of 5
    Amount due 12,450.00
  expected: {total: 12450.00}
- id: subscription-01
  category: subscription
  invoice: |
    Vaporware Cloud
    Invoice VC-2026-0611
    Compute 412.87
    Storage 58.02
    Transfer 9.31
    Total for June: $480.20
  expected: {total: 480.20}
- id: subscription-02
  category: subscription
  invoice: |
    Pipe Dream Broadband
    Bill PD-771204
    Fibre 500, 1 to 31 May 54.99
    Static address 5.00
    Amount due 59.99
    Collected by direct debit.
  expected: {total: 59.99}
- id: subscription-03
  category: subscription
  invoice: |
    Lorem Ipsum Analytics
    Receipt LI-30977
    Team plan, 15 seats at 12.00 180.00
    Subtotal 180.00
    Tax 0.00
    Total 180.00
  expected: {total: 180.00}
- id: subscription-04
  category: subscription
  invoice: |
    Castle in the Air Coworking
    Invoice CA-512
    3 desks for July 1,050.00
    Meeting room, 4 h 100.00
    Total 1,150.00
  expected: {total: 1150.00}
- id: subscription-05
  category: subscription
  invoice: |
    Neverland Power
    Statement NP-4480193
    1,240 kWh at 0.21 260.40
    Standing charge 17.10
    Total new charges 277.50
  expected: {total: 277.50}
- id: subscription-06
  category: subscription
  invoice: |
    Foo Bar Domains
    Renewal FB-9921
    invoices.example, 2 years
    Total: USD 27.98
  expected: {total: 27.98}
- id: subscription-07
  category: subscription
  invoice: |
    Ghost Town Mobile
    Bill GT-118273
    5 lines 125.00
    Roaming 18.45
    Previous balance 0.00
    Balance due 143.45
  expected: {total: 143.45}
- id: subscription-08
  category: subscription
  invoice: |
    The Apocryphal Gazette
    Subscription AG-2204
    Print and digital, 12 months 239.00
    Amount due by 1 August: 239.00
  expected: {total: 239.00}
- id: subscription-09
  category: subscription
  invoice: |
    Wishful Backups
    Invoice WB-6650
    2 TB plan 19.00
    Overage, 310 GB 6.20
    Subtotal 25.20
    VAT 5.04
    Total 30.24
  expected: {total: 30.24}
- id: subscription-10
  category: subscription
  invoice: |
    Moonshine Water Coolers
    Invoice MW-1475
    Cooler rental 14.00
    9 refills at 7.25 65.25
    Monthly total 79.25
  expected: {total: 79.25}
- id: subscription-11
  category: subscription
  invoice: |
    Thin Air Helpdesk
    Invoice TA-2026-88
    Enterprise plan, billed yearly
    Seats: 120
    Total $28,800.00
  expected: {total: 28800.00}
- id: subscription-12
  category: subscription
  invoice: |
    Legendary Alarm Monitoring
    Invoice LA-3907
    Third quarter, 3 months at 32.50
    Amount due 97.50
  expected: {total: 97.50}
- id: international-01
  category: international
  invoice: |
    Beispiel Werkzeug GmbH
    Invoice BW-2026-407
    Torque wrenches x12 1.428,00
    MwSt 19% 271,32
    Total 1.699,32 EUR
  expected: {total: 1699.32}
- id: international-02
  category: international
  invoice: |
    Fromagerie Imaginaire
    Facture FI-318
    Comté, 9 kg 243,00
    TVA 5,5% 13,37
    Total TTC 256,37 €
  expected: {total: 256.37}
- id: international-03
  category: international
  invoice: |
    Muster Uhren AG
    Invoice MU-7714
    Movement service x6 2'340.00
    Total CHF 2'340.00
  expected: {total: 2340.00}
- id: international-04
  category: international
  invoice: |
    Aceites Ficticios S.L.
    Factura AF-1093
    Aceite de oliva, 60 l 510,00
    IVA 4% 20,40
    Importe total 530,40 €
  expected: {total: 530.40}
- id: international-05
  category: international
  invoice: |
    Voorbeeld Fietsen B.V.
    Invoice VF-552
    2 cargo bikes 6.180,00
    VAT reverse-charged
    Amount due EUR 6.180,00
  expected: {total: 6180.00}
- id: international-06
  category: international
  invoice: |
    Ceramiche Inventate
    Fattura CI-246
    Piastrelle, 35 mq 980,00
    IVA 22% 215,60
    Totale 1.195,60
  expected: {total: 1195.60}
- id: international-07
  category: international
  invoice: |
    Notional Software Pvt Ltd
    Tax invoice NS-2026-59
    Development, August 1,25,000.00
    GST 18% 22,500.00
    Total INR 1,47,500.00
  expected: {total: 147500.00}
- id: international-08
  category: international
  invoice: |
    Bunyip Survey Gear
    Tax invoice BS-8036
    Tripod 310.00
    GST 31.00
    Total incl. GST AUD 341.00
  expected: {total: 341.00}
- id: international-09
  category: international
  invoice: |
    Cafés de Faz de Conta Ltda
    Fatura FC-4120
    Café verde, 5 sacas 7.250,00
    Valor total R$ 7.250,00
  expected: {total: 7250.00}
- id: international-10
  category: international
  invoice: |
    Sasquatch Outfitters
    Invoice SO-1968
    Rain shells x8 1,040.00
    Subtotal 1,040.00
    HST 13% 135.20
    Total CAD 1,175.20
  expected: {total: 1175.20}
- id: discount-01
  category: discount
  invoice: |
    Fairy Tale Packaging
    Invoice FT-2290
    Total before discount 1,200.00
    Volume discount 10% -120.00
    Amount due 1,080.00
  expected: {total: 1080.00}
- id: discount-02
  category: discount
  invoice: |
    Would-Be Workwear
    Invoice WW-861
    Subtotal, 20 jackets 860.00
    Loyalty discount -43.00
    Total 817.00
  expected: {total: 817.00}
