// The agent's tools, over a library's loans.

interface Loan {
  due: string;
  reserved: boolean; // another reader is waiting for it
}

const LOANS: Record<string, Loan> = {
  "L-1": { due: "3 March", reserved: false },
  "L-2": { due: "9 March", reserved: false },
  "L-3": { due: "12 March", reserved: true },
  "L-4": { due: "20 March", reserved: true },
};

export const TOOLS: Record<string, { description: string; run: (loan: string) => object }> = {
  find_loan: {
    description: "Gives a loan's due date, and whether another reader has reserved the book.",
    run: (loan) => LOANS[loan] ?? { error: "no such loan" },
  },
  renew: {
    description: "Extends a loan by three weeks.",
    run: (loan) => ({ renewed: loan in LOANS }),
  },
};
