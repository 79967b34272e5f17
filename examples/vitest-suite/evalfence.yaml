name: bookings
target:
  tests: npm run evals
