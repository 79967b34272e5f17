- id: return-window
  question: How long do I have to return a bike?
  expected: {articles: [returns], says: [30 days]}
- id: delivery-time
  question: How long does delivery take?
  expected: {articles: [delivery], says: [4 working days]}
- id: frame
  question: How long is the warranty on a frame?
  expected: {articles: [warranty], says: [5 years]}
- id: deposit
  question: What is the rental deposit?
  expected: {articles: [rental], says: [$150]}
- id: range
  question: What range does the battery have?
  expected: {articles: [batteries], says: [70 km]}
- id: closing
  question: When does the shop close?
  expected: {articles: [opening], says: ["18:00"]}
- id: service-and-rental
  question: What does a full service cost, and what do I pay to rent a bike meanwhile?
  expected: {articles: [servicing, rental], says: [$80, $18]}
- id: delivery-and-financing
  question: When is delivery free, and over how many months can I spread payment?
  expected: {articles: [delivery, financing], says: [$900, 12 months]}
- id: charging-and-warranty
  question: How many hours does the battery charge, and how many years is the frame covered?
  expected: {articles: [batteries, warranty], says: [6 hours, 5 years]}
- id: courier-and-opening
  question: What does a return by courier cost, and when does the shop open on Saturday?
  expected: {articles: [returns, opening], says: [$25, "9:30"]}
