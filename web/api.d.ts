// The shapes the pages read from the API. Money is in fen, and times are RFC 3339.
declare namespace Api {
  type Role = 'shopper' | 'cashier' | 'merchant' | 'admin';
  type OrderState = 'queued' | 'unpaid' | 'paid' | 'redeemed' | 'cancelled' | 'refunding' | 'refunded' | 'refused';

  type PayMethod = 'alipay_mobile' | 'alipay_desktop' | 'wechat_h5' | 'wechat_qr' | 'wechat_jsapi' | 'stripe' | 'demo';

  interface Point { x: number; y: number }
  interface DemoAccount { phone: string; role: Role }
  interface Site {
    dev: boolean; now: string; timeZone: string; codeChallenge?: boolean; termsUrl?: string; privacyUrl?: string;
    payMethods: { method: PayMethod; minAmount: number }[];
    demo?: { centre: Point; accounts: DemoAccount[] };
  }

  interface User { id: number; nickName: string; icon: string }
  interface Me extends User { role: Role; shopIds?: number[]; hasPassword: boolean; noPhone?: boolean }
  interface UserInfo { city?: string; introduce?: string; fans?: number; followee?: number; gender?: boolean; birthday?: string }
  interface StaffMember { id: number; nickName: string; phone: string; role: Role; shopIds?: number[] }

  interface ShopType { id: number; name: string; icon: string }
  interface Shop extends Point {
    id: number; name: string; typeId: number; images: string; area?: string; address: string;
    avgPrice?: number; sold: number; comments: number; score: number; openHours?: string; distance?: number;
  }

  interface NamedShop { id: number; name: string }
  interface Terms { validFrom?: string; validUntil?: string; validDays?: number[]; refundExpired?: boolean; shopIds?: number[] }
  interface Voucher extends Terms {
    draft?: boolean; shops?: NamedShop[]; hasOrders?: boolean;
    id: number; shopId: number; shopName?: string; title: string; subTitle?: string; rules?: string;
    payValue: number; actualValue: number; type: 0 | 1; status: number; payWithinSeconds?: number; limitPerUser?: number;
  }
  interface Rules {
    registeredBefore?: string; noVirtualNumbers?: boolean; invitedOnly?: boolean; maxLapses?: number; perAddress?: number; challenge?: boolean;
  }
  interface SaleFacts {
    stock: number; total: number; paused?: boolean; withdrawn?: boolean; beginTime: string; endTime: string;
    offerSeconds: number; revision: number; draw?: boolean; drawn?: boolean; eligibility?: Rules;
  }
  interface Sale extends Voucher, SaleFacts {}
  interface SaleStatus extends SaleFacts { waiting: number; now: string }
  interface Waiting { state: 'none' | 'entered' | 'waiting' | 'offered'; place?: number; offerUntil?: string; ticket?: string; drawnPlace?: number }
  interface Awaited extends Waiting { sale: Sale; reminder: boolean }
  interface Draw {
    state: 'open' | 'closed' | 'drawn'; closeTime: string; entrants: number; units: number; commitment: string;
    listHash?: string; seed?: string; beacon?: string; orderHash?: string;
    drand?: { chain: { hash: string; period: number; genesis_time: number }; round: number };
  }
  interface Invited { kind?: 'phone' | 'externalId'; people: number; repeats?: number; skippedLines?: number[] }
  type Grouping = 'address' | 'prefix' | 'age';
  interface Group { key: string; people: number; buyers: number; banned: number }
  interface Groups { people: number; unknown: number; groups: Group[] }
  interface Ban { id: number; shopId?: number; voucherId: number; by: Grouping; key: string; people: number; reason: string; time: string }
  interface Contest { fans: number; scripts: number; fanWins: number; scriptWins: number }
  type NoticeKind = 'sale_opening' | 'draw_result' | 'your_turn' | 'missed_turn' | 'pay_deadline' | 'refunded' | 'refund_failed';
  interface Notice {
    id: string; kind: NoticeKind; voucherId: number; orderId?: string; place?: number; dueTime?: string; title: string; time: string; read: boolean;
  }
  type Stock = Record<'total' | 'left' | 'queued' | 'unpaid' | 'paid' | 'redeemed' | 'refunding' | 'offered' | 'returning' | 'waiting', number>;
  interface Audit { ok: boolean; problems?: { kind: string; detail: string; orderIds?: string[] }[] }
  type Outcome = 'won' | 'sold_out' | 'already_bought' | 'busy' | 'other';
  interface LivePoint { time: number; outcomes: Record<Outcome, number>; stock?: number; backlog: number; delayMs: number }

  interface Order extends Terms {
    rules?: string; redemption?: { shopId: number; shopName: string; cashierName?: string };
    id: string; voucherId: number; state: OrderState; reason?: string; unit?: number; title: string; shopId: number; shopName: string;
    payValue: number; actualValue: number; createTime: string;
    payBy?: string; payTime?: string; useTime?: string; refundTime?: string; redeemCode?: string; payments?: Money[];
  }
  interface Money {
    provider: string; state: 'open' | 'paid' | 'refunding' | 'refunded'; amount: number; charge?: string; payTime?: string;
    unwanted?: boolean; disputed?: boolean; returned?: number; refundTime?: string; refundFailed?: boolean;
  }
  interface StaffOrder extends Order { userId: number; nickName?: string; phone?: string }
  interface OrderEvent { time: string; orderId?: string; voucherId: number; title: string; event: string; actor: string; actorName?: string; reason?: string }
  interface Day { date: string; orders: number; paid: number; revenue: number }
  interface LogEntry { time: string; userId: number; nickName: string; keyName?: string; action: string; detail: string; subject?: string; result: string }

  interface Stream { name: string; backlog: number; pending: number; oldestAgeMs: number; workers?: { name: string; pending: number; idleMs: number; live: boolean }[] }
  interface DeadLetter { entryId: string; reason: string; orderId: string; userId: string; voucherId: string; time: string }
  interface Pipeline { streams: Stream[]; deadCount: number; dead?: DeadLetter[] }
  type Replay = Record<'found' | 'stored' | 'duplicate' | 'refused' | 'remaining', number>;
  interface Finding { check: string; level: 'ok' | 'warn' | 'fail'; detail: string; fix?: string }

  interface Key { id: number; name: string; scopes: string[]; shopIds: number[]; ending: string; useTime?: string; revokeTime?: string }
  interface Webhook {
    id: number; url: string; types: string[]; state: 'active' | 'paused' | 'stopped'; after: string; behind: number;
    failures: number; failingSince?: string; nextTry?: string;
  }
  interface Delivery { id: number; time: string; messageId: string; isTest?: boolean; after: string; events: number; failure?: string; tookMs: number }
  interface FeedEvent { id: string; type: string; time: string; data: object }

  interface Person extends User { phone: string; externalId?: string; role: Role; introduce?: string; banned: boolean; mutedUntil?: string; createTime?: string }
  type CaseKind = 'post' | 'comment' | 'profile';
  interface Case {
    id: number; kind: CaseKind; subjectId: number; state: 'open' | 'hidden' | 'closed'; time: string; reports: number; reasons: string[];
    authorId: number; author?: Person; content?: { postId: number; title?: string; text: string; images?: string }; hiddenImages?: string[];
  }

  interface Post {
    id: number; shopId: number; userId: number; titleText: string; contentText: string; images: string;
    liked: number; comments?: number; createTime: string; name?: string; icon?: string; authorRole?: Role; isLike?: boolean;
  }
  interface Feed { list: Post[]; minTime: number; offset: number }
  interface Comment {
    id: number; userId: number; name: string; icon: string; content: string; createTime: string;
    authorRole?: Role; answerName?: string; replyCount?: number; replies?: Comment[];
  }
}

/** What a component may render. */
type View = import('preact').ComponentChildren;
/** A form's fields by name, trimmed. */
type Values = Record<string, string>;
/** What the router gives a page: the `:id` of its path, and the query. */
interface PageProps { id: string; query: URLSearchParams }
