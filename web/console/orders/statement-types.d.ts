// The shapes of GET /admin/statement. Money is in fen.
declare namespace Api {
  type LineKind = 'redeemed' | 'undone' | 'takenBack' | 'refunded' | 'unwanted';
  type StatementTotals = Record<LineKind, { count: number; amount: number }> & { income: number };

  interface StatementLine {
    date: string; time: string; kind: LineKind; orderId: string; title: string; amount: number; income: number;
    channel: string; transactionId?: string; disputed?: boolean; cashier?: string; refundBy?: string; refundReason?: string;
  }
  interface Statement {
    shopId: number; shopName: string; from: string; to: string; timeZone: string; isOver: boolean;
    totals: StatementTotals; days: (StatementTotals & { date: string })[]; channels: (StatementTotals & { channel: string })[];
    lineCount: number; lines: StatementLine[];
  }
}
