"""Taiwan's Chinese, in the words of the mainland. Both are in Simplified characters here."""

import re

from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN

# Only words that mean nothing else on the mainland. OpenCC's own list would also change 文件 and
# 程序 in a text that is from there. 方程式 is listed to keep it from 程式.
_TAIWANS = """
    软体 软件  硬体 硬件  网际网路 互联网  网路 网络  程式码 代码  程式 程序  资料库 数据库
    伺服器 服务器  萤幕 屏幕  滑鼠 鼠标  记忆体 内存  晶片 芯片  硬碟 硬盘  光碟 光盘
    印表机 打印机  演算法 算法  人工智慧 人工智能  智慧型手机 智能手机  行动电话 手机
    作业系统 操作系统  部落格 博客  数位化 数字化  资料夹 文件夹  使用者介面 用户界面  介面 界面
    公尺 米  公厘 毫米  公吨 吨  雷射 激光  飞弹 导弹  太空人 宇航员  机率 概率
    计程车 出租车  脚踏车 自行车  幼稚园 幼儿园  塑胶 塑料  高丽菜 卷心菜  鲑鱼 三文鱼
    义大利 意大利  纽西兰 新西兰  沙乌地 沙特  坎培拉 堪培拉  北韩 朝鲜  南韩 韩国
    寮国 老挝  奈米 纳米  行销 营销  通膨 通胀  身分 身份  方程式 方程式
"""
_WORDS = dict(zip(_TAIWANS.split()[::2], _TAIWANS.split()[1::2], strict=True))
_ANY = re.compile("|".join(sorted(_WORDS, key=len, reverse=True)))
_TAIWAN_DOLLAR = re.compile(r"NT\$|\bNTD?\b|\bTWD\b|New Taiwan [dD]ollar")
_BARE_YUAN = re.compile(r"(?<=[\d十百千万亿])[元块]")


def in_mainland_usage(pair: Pair) -> Pair:
    """A bare 元 is the yuan, so where the other side has Taiwan dollars, it gets their name."""

    def converted(side: str, other: str) -> str:
        if not HAN.search(side):
            return side
        if _TAIWAN_DOLLAR.search(other) and "台币" not in side:
            side = _BARE_YUAN.sub("新台币", side)
        return _ANY.sub(lambda found: _WORDS[found[0]], side)

    return converted(*pair), converted(pair[1], pair[0])
